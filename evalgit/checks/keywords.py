"""keyword_match."""

from collections.abc import Iterable

from evalgit.cases.schema import Case
from evalgit.cases.steps import normalise
from evalgit.checks.notes import Failure, quote
from evalgit.evidence.answers import Answer


def check_keywords(case: Case, answer: Answer) -> None:
    text = normalise(answer.response)
    if not text:
        raise Failure("the answer is empty")
    faults = []
    if missing := [
        word for word in case.expected_response_contains or () if normalise(word) not in text
    ]:
        faults.append(f"expected {_listed(missing)}")
    for pattern in case.expected_response_matches or ():
        from evalgit.cases.regexes import search

        if search(pattern, answer.response.replace("\r\n", "\n").strip()) is None:
            faults.append(f"expected a match for /{pattern}/")
    # What must not be said must not be said in any turn.
    for response in (answer.response, *answer.earlier) if case.expected_response_excludes else ():
        said = normalise(response)
        if found := [
            word for word in case.expected_response_excludes or () if normalise(word) in said
        ]:
            faults.append(f"did not expect {_listed(found)}")
            raise Failure(f"{'; '.join(faults)}; got {quote(response, around=found[0])}", response)
    if faults:
        raise Failure(f"{'; '.join(faults)}; got {quote(answer.response)}", answer.response)


def _listed(words: Iterable[str]) -> str:
    return ", ".join(map(quote, words))
