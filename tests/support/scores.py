"""Scores of sessions, made with no judge."""

import itertools
import time

from evalgit.git.repository import Repository
from evalgit.sessions.records import Score, Summary
from evalgit.sessions.scores import save_score

NPM = (
    "The agent ran npm in a pnpm workspace.",
    "The agent installed with npm although the rules say pnpm.",
    "The agent chose npm over pnpm and broke the lockfile.",
)
_numbers = itertools.count()


def score(reason, *, days_ago=0, corrections=0, **fields):
    number, at = next(_numbers), time.time() - days_ago * 86_400
    session = Summary(
        id=f"talk-{number}", source="chat", path="gone", at=at, turns=3, corrections=corrections
    )
    defaults = {"goal": 0.2, "tool": 0.9, "dimension": "compliance", "scored_at": at}
    return Score(session=session, reason=reason, **{**defaults, **fields})


def add_scores(project, *scores):
    repo = Repository(str(project.root))
    for each in scores:
        save_score(repo, each)
