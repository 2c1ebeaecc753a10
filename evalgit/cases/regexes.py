"""People's regular expressions, under a time limit."""

from functools import cache

import regex

from evalgit.errors import TrialError
from evalgit.terminal import excerpt

MOST_SECONDS = 2


def regex_fault(pattern: str) -> str | None:
    try:
        _compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        return f"`{excerpt(pattern)}` is not a valid regex: {error}"
    return None


def search(pattern: str, text: str) -> str | None:
    """The first match."""
    try:
        found = _compile(pattern).search(text, timeout=MOST_SECONDS)
    except TimeoutError:
        raise TrialError(
            f"the regex `{excerpt(pattern)}` ran past the limit of {MOST_SECONDS} s; simplify it"
        ) from None
    return None if found is None else found[0]


def matches_anything(pattern: str) -> bool:
    # No sample is likely to hold what a pure ban such as `^(?!.*\d{16})` forbids.
    ban = regex.fullmatch(r"(?s)(?:\(\?[ais]+\))*(?:\^|\\A)\(\?!(.+)\)", pattern)
    if ban and not regex_fault(ban[1]):
        return False
    # Its own words are among the samples, for a ban that is part of a longer pattern.
    samples = ["Q", "7", "Lorem ipsum, dolor.\nSit amet", "ж ю", "words " * 2000, pattern]
    return all(search(pattern, sample) is not None for sample in samples)


@cache
def _compile(pattern: str) -> "regex.Pattern[str]":
    return regex.compile(pattern)
