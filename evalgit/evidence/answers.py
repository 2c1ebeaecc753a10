"""What a subject gives back, and what a check makes of it."""

from typing import Any, Literal

from msgspec import Struct

Status = Literal["passed", "failed", "error"]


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


class Outcome(Struct, frozen=True, omit_defaults=True, gc=False):
    status: Status
    evaluator: str
    notes: str = ""
    rank: int | None = None
