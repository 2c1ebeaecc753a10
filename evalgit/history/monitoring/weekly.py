"""The step of `scheduled` that `sessions.weekly` turns on."""

import time
from collections.abc import Callable

from evalgit.base.notices import notify
from evalgit.git.repository import Repository
from evalgit.sessions import scores
from evalgit.sessions.finding import find_sessions
from evalgit.sessions.harvesting import Harvesting
from evalgit.sessions.scoring import Scoring


def learn_weekly(
    repo: Repository,
    max_calls: int | None,
    score: Callable[[Scoring], object],
    harvest: Callable[[Harvesting], object],
) -> None:
    """Score and then harvest, if a week has passed. The callbacks execute what is planned."""
    if not scores.week_has_passed(repo):
        return
    if not (sessions := find_sessions(repo, (), time.time() - scores.SAMPLE_SECONDS)):
        notify("Sessions: this machine has no transcript of the last 7 days, so none was scored.")
        return
    scoring = Scoring(repo, sessions, scores.SAMPLE_SIZE, max_calls)
    score(scoring)
    result = scoring.result
    if not result.interrupted:
        if result.scores or not (result.errors or result.not_asked):
            scores.mark_week(repo)
        harvest(Harvesting(repo, scoring.judging.loop.calls_left))
