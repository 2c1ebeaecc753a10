"""What a run will call, and who pays."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Struct

from evalgit.base.terminal import count
from evalgit.running.choose import payer
from evalgit.running.tasks import Task
from evalgit.suite.config import Config, Responder


class Route(Struct, frozen=True):
    role: str
    kind: str  # command, python, provider or agent
    model: str | None
    calls: int
    payer: str | None

    def describe(self) -> str:
        noun = {"agent": "agent run", "provider": "model call"}.get(self.kind, "call")
        target = self.model or f"its {'function' if self.kind == 'python' else 'command'}"
        paid = f"; paid by {self.payer}" if self.payer else ""
        return f"{self.role}: {count(self.calls, noun)} to {target}{paid}"


class Spending(Struct, frozen=True):
    """An upper bound, but for retries: a failure spares the checks and trials after it."""

    model_calls: int = 0
    agent_runs: int = 0
    other_calls: int = 0  # To a command or function, which may or may not use a model.
    cached_answers: int = 0
    routes: list[Route] = []

    @property
    def is_billed(self) -> bool:
        return bool(self.model_calls or self.agent_runs)


def estimate(config: Config, root: str, tasks: Iterable[Task]) -> Spending:
    calls: Counter[str] = Counter()
    cached = 0
    for task in tasks:
        calls[config.subject_role(task.job.case.entry.case)] += task.subject_calls
        calls["judge"] += task.judge_calls
        cached += task.cached is not None
    return spending_of(config.responders, calls, root, cached)


def spending_of(
    responders: Mapping[str, Responder | None], calls: Mapping[str, int], root: str, cached: int = 0
) -> Spending:
    routes = [
        Route(role, settings.kind or "", settings.model, calls[role], payer(settings, root))
        for role, settings in responders.items()
        if settings and calls.get(role)
    ]
    by_kind = Counter[str]()
    for route in routes:
        by_kind[route.kind] += route.calls
    other = by_kind["command"] + by_kind["python"]
    return Spending(by_kind["provider"], by_kind["agent"], other, cached, routes)


def judges_itself(config: Config, tasks: Iterable[Task]) -> str | None:
    """The judge's model, if it also gives answers that it will grade."""
    judge = config.judge.model if config.judge else None
    cases = (task.job.case.entry.case for task in tasks) if judge else ()
    subjects = [config.subject_of(case) for case in cases if case.is_judged and case.prompts]
    models = {subject.model for subject in subjects if subject and subject.model}
    return judge if judge and _bare(judge) in map(_bare, models) else None


def _bare(model: str) -> str:
    """`us.anthropic.claude-x-v1:0` and `anthropic/claude-x` are both `claude-x`."""
    return model.lower().rpartition("/")[2].rpartition("anthropic.")[2].removesuffix("-v1:0")
