"""Deductions, grouped into failure modes."""

from msgspec import Struct

from evalgit.base.themes import groups_of, shared_terms, terms_of
from evalgit.boards.score import Score, axis_of

_MOST_TERMS = 3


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
        axes.setdefault(axis, {})[name] = terms_of(score.grades[name].critique)
    modes = []
    for axis, terms in axes.items():
        for ids in groups_of(terms):
            shared = shared_terms([terms[name] for name in ids]) if len(ids) > 1 else []
            critiques = [score.grades[name].critique for name in ids]
            modes.append(Mode(axis, shared[:_MOST_TERMS], len(ids), ids, critiques))
    return sorted(modes, key=lambda mode: (-mode.count, mode.axis, mode.ids))
