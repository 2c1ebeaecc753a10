"""The wrong answer that at least one of a case's checks must fail."""

from msgspec.structs import replace

from evalgit.checks.grading import load_check
from evalgit.checks.judged import judge_negative_example
from evalgit.checks.notes import Failure
from evalgit.checks.submission import Submission
from evalgit.evidence.answers import NEGATIVE_EXAMPLE, Outcome
from evalgit.suite.check_kinds import ON_THE_ANSWER


def check_negative_example(submission: Submission) -> Outcome:
    """All but the response is that of a trial that passed, so a failure is the example's own."""
    case = submission.case
    for kind in case.kinds:
        if kind.reads in ON_THE_ANSWER:
            wrong = replace(submission.given_answer, response=case.negative_example or "")
            try:
                load_check(kind.function)(replace(submission, answer=wrong))
            except Failure:
                return Outcome("passed", NEGATIVE_EXAMPLE)
    if case.is_judged:
        return judge_negative_example(submission)
    raise Failure.plain(
        "no teeth: every check passed `negative_example`, so their pass proves nothing"
    )
