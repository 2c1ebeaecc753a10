"""The findings that need only the cases and the tree as they are now."""

import re
from collections.abc import Iterator, Mapping

from evalgit.base.errors import TrialError
from evalgit.base.files import read_bytes
from evalgit.base.processes import Processes
from evalgit.base.terminal import printable
from evalgit.checks.grading import load_check
from evalgit.checks.notes import Failure
from evalgit.checks.submission import Submission
from evalgit.checks.workspace import Checkout
from evalgit.curation.audit.findings import Finding, about
from evalgit.evidence.answers import Answer
from evalgit.suite import layout
from evalgit.suite.admission import Admission, drift
from evalgit.suite.check_rules import idle_negative
from evalgit.suite.entries import Entry
from evalgit.suite.loading import Suite, location
from evalgit.suite.schema import DIMENSIONS, Case, full_dimension


def refusals(admission: Admission, entries: list[Entry]) -> Iterator[Finding]:
    for entry in entries:
        for problem in admission.problems(entry):
            if problem.gate in ("refs", "inputs"):
                remedy = "Point it at where the text is now, or archive the case."
                yield about(entry, "broken_ref", problem.message, remedy)
            elif problem.gate != "duplicate":  # Those are among the near-duplicates.
                remedy = "Correct the case, then stamp it again."
                yield about(entry, "refused", f"{problem.gate}: {problem.message}", remedy)


def weak_cases(
    suite: Suite, entries: list[Entry], flake_rates: Mapping[str, float]
) -> Iterator[Finding]:
    checkout = Checkout(suite.snapshot, Processes())
    for entry in entries:
        case = entry.case
        if (case.is_judged or case.check or case.similar) and not case.negative_example:
            grader = "judge" if case.is_judged else "check"
            message = f"nothing shows that its {grader} can fail an answer"
            remedy = f"Add a `negative_example`: a wrong answer that the {grader} must fail."
            yield about(entry, "no_negative_example", message, remedy)
        if entry.is_stamped and (idle := idle_negative(case.probe)):
            remedy = "Correct the case, then stamp it again."
            yield about(entry, "no_negative_example", idle, remedy)
        if _echo_passes(case, checkout):
            message = "a subject that only repeats the prompt would pass"
            remedy = "Expect words that only a right answer holds, or take them out of the prompt."
            yield about(entry, "echo", message, remedy)
        if rate := flake_rates.get(case.id):
            message = f"{rate:.1%} of its repeated trials disagree with the rest on the same inputs"
            remedy = "Make the rule or the check less ambiguous, or set `trials` and `min_pass`."
            yield about(entry, "flaky", message, remedy)


def drifted(suite: Suite) -> Iterator[Finding]:
    remedy = "Correct the label, or declare it under `categories` or `dimensions` in a case file."
    for entry, message in drift(suite):
        if entry.case.tier != "archived":
            yield about(entry, "drift", message, remedy)


def empty_dimensions(suite: Suite) -> Iterator[Finding]:
    declared = {
        full_dimension(name): path
        for path, file in suite.files.items()
        for name in file.dimensions or ()
    }
    live = (entry.case for entry in suite.entries.values() if entry.case.is_live)
    used = {full_dimension(case.dimension) for case in live if case.dimension}
    remedy = "Give a case this `dimension`, or list only those you use under `dimensions` there."
    # With no list, a finding points at where one would go.
    for name, path in (declared or dict.fromkeys(DIMENSIONS, layout.GOLDEN_SET)).items():
        if name not in used:
            message = "no active or stable case measures it"
            message += "" if declared else "; with no `dimensions` list here, all six are expected"
            line = _line_of_dimensions(suite, path) if declared else 1
            yield Finding("empty_dimension", name, printable(path), line, message, remedy)


def _line_of_dimensions(suite: Suite, path: str) -> int:
    content = read_bytes(location(suite.snapshot.repo, path))
    key = re.search(rb"""(?m)^ *["']?dimensions["']? *:""", content)
    return content.count(b"\n", 0, key.start()) + 1 if key else 1


def _echo_passes(case: Case, checkout: Checkout) -> bool:
    # Another check may well fail an echo, and then the case tests something.
    if case.reads != {"answer"} or not case.prompts:
        return False
    echo = Answer(response=case.prompts[-1], earlier=tuple(case.prompts[:-1]))
    try:
        for kind in case.kinds:
            load_check(kind.function)(Submission(case, echo, checkout, str, checkout))
    except (Failure, TrialError):
        return False
    return True
