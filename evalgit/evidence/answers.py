"""What a subject gives back, and what a check makes of it."""

from typing import Any, Literal

from msgspec import Struct

Status = Literal["passed", "failed", "error"]

# The outcome of giving the judge a wrong answer on purpose.
NEGATIVE_EXAMPLE = "negative_example"


class ToolCall(Struct, frozen=True, omit_defaults=True):
    tool: str
    input: Any = None
    denied: bool = False


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # Only where the responder reports it.

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            round(sum(costs), 6) if costs else None,
        )


class Answer(Struct, frozen=True, omit_defaults=True):
    """None means "not reported", which is not the same as an empty list."""

    response: str = ""
    trajectory: list[ToolCall] | None = None
    retrieved: list[str] | None = None
    earlier: tuple[str, ...] = ()  # The responses to the turns before the last.
    model: str | None = None  # As the responder reported it.
    usage: Usage | None = None


class Verdict(Struct, frozen=True, omit_defaults=True):
    """What the judge made of one assertion or criterion."""

    claim: str
    explanation: str
    passed: bool | None = None
    score: float | None = None


class Outcome(Struct, frozen=True, omit_defaults=True, gc=False):
    status: Status
    evaluator: str
    notes: str = ""
    rank: int | None = None
    verdicts: tuple[Verdict, ...] = ()


def overall(outcomes: list[Outcome]) -> Outcome:
    """A trial's outcome from those of its checks: the first failure, else the first error."""
    if len(outcomes) == 1:
        return outcomes[0]
    for status in ("failed", "error"):
        for outcome in outcomes:
            if outcome.status == status:
                return outcome
    names = [each.evaluator for each in outcomes if each.evaluator != NEGATIVE_EXAMPLE]
    notes = "; ".join(filter(None, (each.notes for each in outcomes)))
    return Outcome(
        "passed", "+".join(names), notes, max(each.rank or 0 for each in outcomes) or None
    )
