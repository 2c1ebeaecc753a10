"""What a subject gives back, and what a check makes of it."""

from typing import Any, Literal

from msgspec import Struct

Status = Literal["passed", "failed", "error"]


class ToolCall(Struct, frozen=True, omit_defaults=True):
    tool: str
    input: Any = None
    denied: bool = False


class Answer(Struct, frozen=True, omit_defaults=True):
    """None means "not reported", which is not the same as an empty list."""

    response: str = ""
    trajectory: list[ToolCall] | None = None
    retrieved: list[str] | None = None
    earlier: tuple[str, ...] = ()  # The responses to the turns before the last.


class Outcome(Struct, frozen=True, omit_defaults=True, gc=False):
    status: Status
    evaluator: str
    notes: str = ""
    rank: int | None = None
