"""The judge's scores, one private file for each session, shared by every worktree."""

import os
import time
from collections.abc import Iterable
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.base.files import read_bytes, write_atomically, write_or_rescue
from evalgit.git.repository import Repository
from evalgit.sessions.finding import is_in_place
from evalgit.sessions.records import Score, Summary
from evalgit.suite import layout
from evalgit.suite.private import protect_private

SAMPLE_SECONDS = 7 * 24 * 3600
SAMPLE_SIZE = 10
FOLDER = f"{layout.PRIVATE}sessions"
_ENDING = ".score.json"
_WEEKLY = f"{FOLDER}/last-weekly-step"
# An hour short, so that a weekly job which starts a little early still counts.
_WEEK_SECONDS = (7 * 24 - 1) * 3600


def load_scores(repo: Repository) -> list[Score]:
    """Oldest session first."""
    folder = os.path.join(repo.main_root, FOLDER)
    try:
        names = os.listdir(folder) if os.path.exists(folder) else []
        scores = [_load(os.path.join(folder, name)) for name in names if name.endswith(_ENDING)]
    except OSError as error:
        raise EvalgitError(f"cannot read {error.filename}: {error.strerror}") from None
    return sorted(scores, key=lambda score: (score.session.at, score.session.id))


def save_score(repo: Repository, score: Score) -> None:
    """It replaces any earlier score of that session."""
    protect_private(repo)
    # An id comes from a transcript, so it is no safe name for a file.
    name = sha256(ascii((score.session.source, score.session.id)).encode()).hexdigest()[:24]
    path = os.path.join(repo.main_root, FOLDER, name + _ENDING)
    write_or_rescue(path, msgspec.json.format(msgspec.json.encode(score)) + b"\n", mode=0o600)


def follow_moves(repo: Repository, sessions: Iterable[Summary]) -> None:
    """Point a score at its transcript's new place, so that it can still be harvested."""
    found = {(each.source, each.digest or each.id): each for each in sessions}
    for score in load_scores(repo):
        old = score.session
        new = found.get((old.source, old.digest or old.id))
        if new and new.path != old.path and not is_in_place(old):
            moved = replace(old, path=new.path, offset=new.offset)
            save_score(repo, replace(score, session=moved))


def week_has_passed(repo: Repository) -> bool:
    path = os.path.join(repo.main_root, _WEEKLY)
    return not os.path.exists(path) or abs(time.time() - os.path.getmtime(path)) >= _WEEK_SECONDS


def mark_week(repo: Repository) -> None:
    protect_private(repo)
    write_atomically(os.path.join(repo.main_root, _WEEKLY), b"")


def _load(path: str) -> Score:
    try:
        return msgspec.json.decode(read_bytes(path), type=Score)
    except (ValueError, RecursionError) as error:
        raise EvalgitError(
            f"{path} is damaged: {error}. Delete it, and its session can be scored again"
        ) from None
