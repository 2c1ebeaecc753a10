"""A cap on the reported cost, which all the loops of calls in one command share."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from evalgit.base.errors import EvalgitError
from evalgit.suite.agent_profiles import PROFILES

if TYPE_CHECKING:
    from evalgit.evidence.answers import Usage
    from evalgit.running.spending import Route


class CostCap:
    """A cost is known only once its call has ended, so what is under way may pass the limit."""

    def __init__(self, limit: float, warn: Callable[[str], None]) -> None:
        if not math.isfinite(limit) or limit < 0:
            raise EvalgitError("the cap on cost must be a number of dollars, 0 or more")
        self.limit, self.spent = limit, 0.0
        self.has_refused = False
        self._warn = warn
        self._uncounted: set[str] = set()
        self._lock = threading.Lock()

    def require_effect(self, routes: "Iterable[Route]") -> None:
        reporting = {route.role: route.reports_cost for route in routes}
        if reporting and not any(reporting.values()):
            able = " and ".join(each.title for each in PROFILES.values() if each.reports_cost)
            raise EvalgitError(
                f"a cap on cost would do nothing here: no cost is reported for the "
                f"{' or the '.join(reporting)}. Only {able} reports one; cap the calls instead"
            )
        for role in (role for role, reports in reporting.items() if not reports):
            self._leave_out(
                role, f"The {role} reports no cost, so the cap does not count its calls."
            )

    def admits(self) -> bool:
        self.has_refused |= self.spent >= self.limit
        return not self.has_refused

    def charge(self, role: str, usage: "Usage | None") -> None:
        if usage is None or usage.cost_usd is None:
            self._leave_out(role, f"A call to the {role} reported no cost, so the cap misses it.")
            return
        with self._lock:
            self.spent = round(self.spent + usage.cost_usd, 6)

    def _leave_out(self, role: str, warning: str) -> None:
        if role not in self._uncounted:
            self._uncounted.add(role)
            self._warn(warning)


_current: ContextVar[CostCap | None] = ContextVar("cost_cap", default=None)


def current_cost_cap() -> CostCap | None:
    return _current.get()


@contextmanager
def capping_cost(limit: float | None, warn: Callable[[str], None]) -> Iterator[CostCap | None]:
    cap = None if limit is None else CostCap(limit, warn)
    token = _current.set(cap)
    try:
        yield cap
    finally:
        _current.reset(token)


def cap_reached() -> str:
    """Why a loop that was capped left some items."""
    cap = current_cost_cap()
    return f"{'--max-cost' if cap and cap.has_refused else '--max-calls'} was reached"
