"""The admission rules on `unchanged` and `changed` that need the subject and the tree."""

from collections.abc import Iterator

from evalgit.base.terminal import excerpt
from evalgit.git.patterns import pattern
from evalgit.git.snapshot import Snapshot
from evalgit.suite.agent_profiles import READ_ONLY
from evalgit.suite.config import Responder
from evalgit.suite.entries import Problem
from evalgit.suite.refs import pieces, regular_files
from evalgit.suite.schema import Case
from evalgit.suite.staging import is_sandboxed, setup_of, stage_of

_CANNOT_WRITE = {name.lower() for name in (*READ_ONLY, "WebFetch", "WebSearch")}


def change_problems(case: Case, subject: Responder, snapshot: Snapshot) -> Iterator[Problem]:
    if not (subject.agent or subject.command or subject.python):
        yield Problem("teeth", "this subject cannot change files, so there are none to check")
    elif not is_sandboxed(subject, case):
        yield Problem("schema", "changes are seen only in a sandbox; add `workspace: tree`")
    elif subject.agent and {name.lower() for name in case.allowed_tools or ()} <= _CANNOT_WRITE:
        cause = "the agent may only read, so no file could change"
        yield Problem("teeth", f"{cause}; add `allowed_tools: [Bash, Edit, Write]`")
    for piece in pieces(case.unchanged or []):
        # A misspelt name would stay unchanged for ever.
        if pattern(piece[0]).is_literal and not _may_be_there(piece, case, subject, snapshot):
            name = excerpt(piece[0])
            yield Problem(
                "refs",
                f"`unchanged` names `{name}`, which matches no file of the workspace. Give the "
                f"real path of a link. For a file that must not appear, write '**/{name}'",
            )


def _may_be_there(piece: list[str], case: Case, subject: Responder, snapshot: Snapshot) -> bool:
    stage = stage_of(subject, case)
    if setup_of(subject, case) or regular_files(snapshot.select(piece)):
        return True
    if stage.folder:
        workspace = snapshot.at(f"{snapshot.repo.to_top(stage.folder)}/")
    elif stage.commit and snapshot.repo.resolve(stage.commit):
        workspace = Snapshot.of_commit(snapshot.repo, stage.commit)
    else:
        return bool(stage.commit)
    return bool(regular_files(workspace.select(piece)))
