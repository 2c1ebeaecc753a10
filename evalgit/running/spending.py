"""What a run will call, and who pays."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

from evalgit.base.terminal import count
from evalgit.running.choose import payer
from evalgit.suite.agent_profiles import PROFILES
from evalgit.suite.config import Responder


class Route(Struct, frozen=True):
    role: str
    kind: str  # command, python, http, provider or agent
    model: str | None
    calls: int
    payer: str | None
    usual: int | None = None  # The calls when every trial passes, if those are fewer.
    reports_cost: bool = False

    @classmethod
    def to(cls, role: str, settings: Responder, calls: int, root: str) -> "Route":
        reports = bool(settings.agent and PROFILES[settings.agent].reports_cost)
        paid = payer(settings, root)
        return cls(role, settings.kind or "", settings.model, calls, paid, reports_cost=reports)

    def describe(self) -> str:
        noun = {"agent": "agent run", "provider": "model call"}.get(self.kind, "call")
        target = self.model or "its " + {"python": "function", "http": "server"}.get(
            self.kind, "command"
        )
        paid = f"; paid by {self.payer}" if self.payer else ""
        usual = "" if self.usual is None else f" (usually {self.usual:,})"
        return f"{self.role}: {count(self.calls, noun)}{usual} to {target}{paid}"


class Spending(Struct, frozen=True):
    """An upper bound, but for retries: a batch stops once its outcome is certain."""

    model_calls: int = 0
    agent_runs: int = 0
    other_calls: int = 0  # To a command or function, which may or may not use a model.
    cached_answers: int = 0
    routes: list[Route] = []

    @property
    def is_billed(self) -> bool:
        return bool(self.model_calls or self.agent_runs)


def spending_of(
    responders: Mapping[str, Responder | None], calls: Mapping[str, int], root: str, cached: int = 0
) -> Spending:
    routes = [
        Route.to(role, settings, calls[role], root)
        for role, settings in responders.items()
        if settings and calls.get(role)
    ]
    by_kind = Counter[str]()
    for route in routes:
        by_kind[route.kind] += route.calls
    other = by_kind["command"] + by_kind["python"]
    return Spending(by_kind["provider"], by_kind["agent"], other, cached, routes)
