"""A skill's evals.json."""

from collections.abc import Iterator
from typing import Any

from evalgit.curation.importing.candidate import Candidate, as_list, as_text
from evalgit.curation.importing.records import from_record
from evalgit.curation.importing.sources import mapping


def read_skill(path: str, data: dict[str, Any]) -> Iterator[Candidate]:
    for number, item in enumerate(as_list(data["evals"]), 1):
        where = f"{path}, eval {number}"
        rest = dict(mapping(item, where))
        claims = as_list(rest.pop("expectations", None)) + as_list(rest.pop("assertions", None))
        success = rest.pop("expected_output", None)
        candidate = from_record(rest, where)
        for claim in claims:
            if isinstance(claim, str):
                candidate.add("assertions", claim)
            elif isinstance(claim, dict) and claim.keys() - {"id", "name"} == {"text"}:
                candidate.add("assertions", as_text(claim["text"]))
            else:
                candidate.lose("an expectation that is not a sentence", claim)
        # It describes success for people; the expectations are what is graded.
        if success and claims:
            candidate.fields["purpose"] = as_text(success)
        elif success:
            candidate.add("assertions", f"The result fits this description: {as_text(success)}")
        if name := data.get("skill_name"):
            candidate.add("tags", as_text(name))
        yield candidate
