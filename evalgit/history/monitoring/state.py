"""The schedule and the open alerts, as the newest monitoring report has them."""

from datetime import UTC, date, datetime, timedelta

from evalgit.evidence.ledger import Ledger
from evalgit.evidence.reports import MonitorState

TRIGGER = "scheduled"
ACTIVE_DAYS = 14
STABLE_DAYS = 28


def latest_state(ledger: Ledger) -> tuple[str | None, MonitorState]:
    """The report that holds the state, which must outlive any pruning, and the state."""
    reports = ledger.read(path for path in ledger.paths if f"_{TRIGGER}_" in path)
    states = {path: report.monitor for path, report in reports.items() if report.monitor}
    path = max(states, key=lambda path: (states[path].number, path), default=None)
    return path, states[path] if path else MonitorState()


def today() -> date:
    return datetime.now(UTC).date()


def next_due(last: date | None, days: int) -> date:
    """Whole days, so that a job that starts a minute early does not wait another week."""
    if last is None or last > today():  # A wrong clock must not put monitoring to sleep.
        return today()
    return last + timedelta(days)
