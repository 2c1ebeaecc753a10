"""A trial as a report holds it."""

from msgspec import Struct

from evalgit.evidence.answers import Status, Usage
from evalgit.evidence.uses import Used


class Result(Struct, frozen=True, omit_defaults=True, gc=False, kw_only=True):
    """One trial of one case."""

    id: str
    digest: str
    batch: str
    trial: str
    status: Status
    evaluator: str
    eval_method: str
    duration_ms: int | float
    notes: str
    scheme: int | None = None
    tested: str = ""  # With `inputs`, what lets a stale case name its cause.
    inputs: tuple[str, ...] = ()
    rank: int | None = None
    model: str | None = None
    judge_model: str | None = None
    usage: Usage | None = None  # What this run paid for the trial.
    cached: bool = False
    used: Used = ()  # A file holds these apart from its results, each use once.
