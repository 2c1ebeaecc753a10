"""budget."""

from evalgit.base.errors import TrialError
from evalgit.checks.notes import Failure
from evalgit.checks.submission import Submission
from evalgit.evidence.answers import Usage


def check_budget(submission: Submission) -> None:
    budget, answer = submission.case.budget, submission.given_answer
    usage, calls = answer.usage or Usage(), answer.trajectory
    figures = {
        "seconds": answer.seconds,
        "tokens": usage.input_tokens + usage.output_tokens or None,
        "cost_usd": usage.cost_usd,
        "tool_calls": None if calls is None else len(calls),
    }
    over, unknown = [], []
    for name, used in figures.items():
        if (most := getattr(budget, name)) is None:
            continue
        if used is None:
            unknown.append(f"`{name}`")
        elif used > most:
            over.append(f"expected `{name}` of at most {most:,}; got {round(used, 6):,}")
    if over:
        raise Failure.plain("; ".join(over))
    if unknown:
        raise TrialError.plain(f"`budget` limits {', '.join(unknown)}, which was not reported")
