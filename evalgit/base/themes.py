"""Themes with no model: short texts belong together when they share terms."""

import re
from collections import Counter

_FILLER = re.compile(
    "about|all|also|and|answer|any|are|because|been|but|can|cant|could|did|didnt|does|doesnt|dont"
    "|fail|for|from|had|has|have|here|instead|into|isnt|its|just|more|never|not|one|only|out|should"
    "|shouldnt|than|that|the|their|them|then|there|they|this|too|very|was|wasnt|were|what|when"
    "|which|while|who|why|will|with|without|would|you|your"
)


def groups_of(terms: dict[str, list[str]]) -> list[list[str]]:
    """The commonest term takes its texts first, so that chance links cannot chain them all."""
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


def terms_of(text: str) -> list[str]:
    words = re.findall(r"[^\W\d_]{3,}", re.sub("['\u2019]", "", text.casefold()))
    return [word for word in dict.fromkeys(words) if not _FILLER.fullmatch(word)]


def shared_terms(texts: list[list[str]]) -> list[str]:
    """The terms that all of them have, in the order of the first."""
    everywhere = set(texts[0]).intersection(*texts)
    return [term for term in texts[0] if term in everywhere]
