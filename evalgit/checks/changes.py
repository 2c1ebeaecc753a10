"""`unchanged` and `changed`."""

from evalgit.base.errors import TrialError
from evalgit.base.terminal import excerpt, some
from evalgit.checks.notes import Failure
from evalgit.checks.submission import Submission
from evalgit.evidence.answers import Change
from evalgit.git.patterns import pattern
from evalgit.suite.refs import pieces


def check_changes(submission: Submission) -> None:
    case, changes = submission.case, submission.given_answer.changes
    if changes is None:
        raise TrialError.plain("the files that the subject left could not be read")
    for piece in pieces(case.unchanged or []):
        if found := _among(changes, piece):
            public = f"`{excerpt(piece[0])}` must stay unchanged"
            raise Failure(f"{public}; it {_listed(found)}", _listed(found), public=public)
    for piece in pieces(case.changed or []):
        if not _among(changes, piece):
            public = f"`{excerpt(piece[0])}` was not changed"
            done = _listed(changes) or "changed nothing"
            raise Failure(f"{public}; it {done}", done, public=public)


def _among(changes: list[Change], piece: list[str]) -> list[Change]:
    wanted, *spared = piece
    return [
        change
        for change in changes
        if wanted.startswith("../") or not change.path.startswith("../")
        if pattern(wanted).matches(change.path)
        if not any(pattern(text).matches(change.path) for text in spared)
    ]


def _listed(changes: list[Change]) -> str:
    return some([f"{change.kind} {change.path}" for change in changes])
