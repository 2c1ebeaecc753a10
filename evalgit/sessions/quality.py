"""What the dashboard shows of sessions. Text from a judge is given only to a private page."""

import math
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from evalgit.git.repository import Repository
from evalgit.sessions.proposals import current_proposals, load_decisions
from evalgit.sessions.records import LOW_SCORE, Score, Summary
from evalgit.suite.loading import Suite
from evalgit.suite.schema import DIMENSIONS

WINDOW_DAYS = 30
MOST_WEEKS = 12
MOST_REASONS = 50
MOST_ROWS = 100


class Week(NamedTuple):
    monday: date
    low: int
    scored: int


def corrections(sessions: Iterable[Summary], now: float) -> tuple[int, int] | None:
    """In the previous window and in this one. A window with no session is unknown, not clean."""
    totals: Counter[int] = Counter()
    for session in sessions:
        totals[_window(session, now)] += session.corrections
    return (totals[1], totals[0]) if 0 in totals and 1 in totals else None


def session_quality(
    suite: Suite, scores: list[Score], now: float, *, private: bool
) -> dict[str, Any]:
    low = sorted((score for score in scores if score.is_low), key=lambda score: -score.session.at)
    drafts = [entry for entry in suite.entries.values() if entry.case.tier == "draft"]
    return {
        "private": private,
        "scored": len(scores),
        "low": len(low),
        "threshold": LOW_SCORE,
        "drafts": sum(private or not entry.private for entry in drafts),
        "weeks": weeks(scores, now),
        "days": WINDOW_DAYS,
        "radar": _radar(drift(scores, now, 0), drift(scores, now, 1)),
        "reasons": [(_day(s.session.at), s) for s in low[:MOST_REASONS]] if private else [],
    }


def governance(repo: Repository, scores: list[Score], *, private: bool) -> dict[str, Any]:
    decisions = load_decisions(repo)
    proposals = current_proposals(repo, scores) if private else []
    return {
        "private": private,
        "decisions": decisions[::-1],
        "outcomes": Counter({each.proposal: each.outcome for each in decisions}.values()),
        "pending": [proposal for proposal in proposals if proposal.state == "pending"],
        "most": MOST_ROWS,
    }


def weeks(scores: list[Score], now: float) -> list[Week]:
    """The oldest first, by when the session happened."""
    scored = Counter(_monday(score.session.at) for score in scores)
    low = Counter(_monday(score.session.at) for score in scores if score.is_low)
    mondays = (_monday(now) - timedelta(weeks=back) for back in reversed(range(MOST_WEEKS)))
    return [Week(monday, low[monday], scored[monday]) for monday in mondays]


def drift(scores: list[Score], now: float, window: int) -> dict[str, float]:
    """The percentage of a window's scores that are low in each dimension; empty if it has none."""
    within = [score for score in scores if _window(score.session, now) == window]
    low = Counter(score.dimension for score in within if score.is_low)
    return {name: 100 * low[name] / len(within) for name in DIMENSIONS if within}


def _radar(current: dict[str, float], previous: dict[str, float]) -> dict[str, Any]:
    rim = 10 * math.ceil(max([10, *current.values(), *previous.values()]) / 10)
    return {
        "rim": rim,
        "spokes": {name: _point(name, 1) for name in DIMENSIONS},
        "rings": [_outline(dict.fromkeys(DIMENSIONS, part), 2) for part in (1, 2)],
        "current": current,
        "previous": previous,
        "outlines": {"previous": _outline(previous, rim), "current": _outline(current, rim)},
    }


def _outline(values: dict[str, float], rim: float) -> str:
    return " ".join("{},{}".format(*_point(name, value / rim)) for name, value in values.items())


def _point(dimension: str, reach: float) -> tuple[float, float]:
    """On a radar of radius 100, clockwise from the top."""
    angle = math.tau * DIMENSIONS.index(dimension) / len(DIMENSIONS)
    return round(100 * reach * math.sin(angle), 1), round(-100 * reach * math.cos(angle), 1)


def _window(session: Summary, now: float) -> int:
    return int(max(0, now - session.at) // (WINDOW_DAYS * 86_400))


def _day(at: float) -> date:
    return datetime.fromtimestamp(at, UTC).date()


def _monday(at: float) -> date:
    return _day(at) - timedelta(days=_day(at).weekday())
