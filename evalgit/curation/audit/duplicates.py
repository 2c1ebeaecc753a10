"""Cases that check the same and ask nearly the same."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from evalgit.base.terminal import some
from evalgit.curation.audit.findings import Finding, about
from evalgit.suite.check_kinds import FIELDS
from evalgit.suite.entries import Entry
from evalgit.suite.keywords import normalise
from evalgit.suite.schema import Case

SIMILARITY = 0.75
# Bounds the comparisons for each case, however many cases share a template.
_MOST_PER_WORD = 8
# Chinese, Japanese and Thai have no spaces, so there each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}.,;:!?'\"()]+")


def near_duplicates(entries: list[Entry]) -> Iterator[Finding]:
    alike: dict[str, list[Entry]] = {}
    for entry in entries:
        alike.setdefault(_checks(entry.case), []).append(entry)
    for peers in (peers for peers in alike.values() if len(peers) > 1):
        for first, *others in clusters([_words(entry.case) for entry in peers]):
            if ids := tuple(peers[number].case.id for number in others):
                message = f"it checks the same and asks nearly the same as {some(ids)}"
                remedy = "Keep one and archive the rest, or make each test something of its own."
                yield about(peers[first], "near_duplicate", message, remedy, ids)


def clusters(texts: list[frozenset[str]]) -> list[list[int]]:
    """Positions, grouped: each text joins an earlier group whose first text is like it."""
    uses = Counter(word for words in texts for word in words)
    groups: dict[int, list[int]] = {}
    leaders: dict[str, list[int]] = {}
    for number, words in enumerate(texts):
        # Two sets this similar must share one of their few rarest words.
        enough = len(words) - math.ceil(SIMILARITY * len(words)) + 1
        rarest = sorted(words, key=lambda word: (uses[word], word))[:enough]
        candidates = dict.fromkeys(each for word in rarest for each in leaders.get(word, ()))
        leader = next((each for each in candidates if _similar(words, texts[each])), number)
        groups.setdefault(leader, []).append(number)
        for word in rarest if leader == number else ():
            leaders[word] = [number, *leaders.get(word, ())][:_MOST_PER_WORD]
    return list(groups.values())


def _similar(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return shared >= SIMILARITY * (len(one) + len(other) - shared)


def _words(case: Case) -> frozenset[str]:
    return frozenset(_WORD.findall(normalise(" ".join(case.prompts))) or [""])


def _checks(case: Case) -> str:
    checks = [
        sorted(map(normalise, field.of(case) or ())) if field.form == "prose" else field.of(case)
        for field in FIELDS.values()
        if field.role == "check"
    ]
    return repr((checks, case.match_mode, case.verification, case.subject, case.inputs, case.vars))
