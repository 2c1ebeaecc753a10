"""Deductions, grouped into failure modes."""

import re
from collections import Counter

from msgspec import Struct

from evalgit.boards.score import Score, axis_of

_MOST_TERMS = 3
_FILLER = re.compile(
    "about|all|also|and|answer|any|are|because|been|but|can|cant|could|did|didnt|does|doesnt|dont"
    "|fail|for|from|had|has|have|here|instead|into|isnt|its|just|more|never|not|one|only|out|should"
    "|shouldnt|than|that|the|their|them|then|there|they|this|too|very|was|wasnt|were|what|when"
    "|which|while|who|why|will|with|without|would|you|your"
)


class Mode(Struct, frozen=True):
    """`terms` are what its critiques share; a lone deduction has none."""

    axis: str
    terms: list[str]
    count: int
    ids: list[str]
    critiques: list[str]


def failure_modes(score: Score) -> list[Mode]:
    """The most frequent first."""
    axes: dict[str, dict[str, list[str]]] = {}
    for name in sorted(score.deductions):
        axis = axis_of(score.challenges[name])
        axes.setdefault(axis, {})[name] = _terms(score.grades[name].critique)
    modes = []
    for axis, terms in axes.items():
        for ids in _groups(terms):
            everywhere = set(terms[ids[0]]).intersection(*(terms[name] for name in ids))
            shared = [term for term in terms[ids[0]] if term in everywhere and len(ids) > 1]
            critiques = [score.grades[name].critique for name in ids]
            modes.append(Mode(axis, shared[:_MOST_TERMS], len(ids), ids, critiques))
    return sorted(modes, key=lambda mode: (-mode.count, mode.axis, mode.ids))


def _groups(terms: dict[str, list[str]]) -> list[list[str]]:
    """The commonest term takes its critiques first, so that chance links cannot chain them all."""
    holders: dict[str, list[str]] = {}
    for name, words in terms.items():
        for word in words:
            holders.setdefault(word, []).append(name)
    left, groups = dict.fromkeys(terms), []
    for word, _ in Counter({word: len(ids) for word, ids in holders.items()}).most_common():
        if len(ids := [name for name in holders[word] if name in left]) > 1:
            groups.append(ids)
            for name in ids:
                del left[name]
    return groups + [[name] for name in left]


def _terms(critique: str) -> list[str]:
    words = re.findall(r"[^\W\d_]{3,}", re.sub("['\u2019]", "", critique.casefold()))
    return [word for word in dict.fromkeys(words) if not _FILLER.fullmatch(word)]
