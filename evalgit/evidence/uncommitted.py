"""Evidence that is in the working tree but not in the commit that was judged."""

import msgspec
from msgspec import Struct

from evalgit import layout
from evalgit.errors import EvalgitError
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.digests import differing_files
from evalgit.git.snapshot import Snapshot
from evalgit.terminal import some


class Uncommitted(Struct, frozen=True):
    """What a commit lacks for one case to pass."""

    reports: tuple[str, ...]
    files: tuple[str, ...] = ()
    untracked: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.reports, *self.files, *self.untracked)

    def describe(self) -> str:
        phrases = []
        if self.reports:
            phrases.append(f"its passing report {some(self.reports, 2)} is not committed")
        if self.files:
            phrases.append(f"it passed with changes to {some(self.files)} that are not committed")
        if self.untracked:
            phrases.append(
                f"it passed with {some(self.untracked)}, which git does not track; "
                "commit that, or ignore it and run again"
            )
        return "; ".join(phrases)


def find_uncommitted(judged: Assessment) -> dict[str, Uncommitted]:
    """For each blocking case that committing would settle, what to commit."""
    repo = judged.snapshot.repo
    if judged.snapshot.kind == "worktree" or repo.is_bare or not judged.blocking:
        return {}
    private = any(case.entry.private for case in judged.cases)
    try:
        worktree = Assessment(Snapshot.of_worktree(repo), private=private)
        digests = {case.binding.digest for case in judged.blocking}
        reports = judged.reports | worktree.ledger.concerning(digests)
    except EvalgitError:
        return {}  # A broken working tree takes nothing from the verdict on a commit.
    committed = set(judged.ledger.paths)
    with_reports = [msgspec.structs.replace(case) for case in judged.blocking]
    judged.weigh(with_reports, reports)
    found = {
        case.id: Uncommitted(_new_reports(case, committed))
        for case in with_reports
        if case.state == "passed"
    }
    passing = {case.id: case for case in worktree.cases if case.state == "passed"}
    differences: dict[object, list[str]] = {}
    for case in judged.blocking:
        if case.id not in found and (now := passing.get(case.id)):
            sets = case.binding.sets, now.binding.sets
            was, has = (frozenset(each.id for each in side) for side in sets)
            key = was - has, has - was
            if key not in differences:
                differences[key] = differing_files(*sets)
            own = [now.entry.path] if case.entry.case != now.entry.case else []
            own += [layout.CONFIG] * (judged.suite.config != worktree.suite.config)
            untracked = worktree.snapshot.untracked
            found[case.id] = Uncommitted(
                _new_reports(now, committed),
                (*own, *(path for path in differences[key] if path not in untracked)),
                tuple(path for path in differences[key] if path in untracked),
            )
    return {name: lack for name, lack in found.items() if lack.paths}


def uncommitted_boards(judged: Assessment) -> dict[str, list[str]]:
    """For each blocking board that passes in the working tree, what to commit."""
    repo = judged.snapshot.repo
    blocking = {board.id: board for board in judged.boards if board.blocks}
    if judged.snapshot.kind == "worktree" or repo.is_bare or not blocking:
        return {}
    try:
        worktree = Assessment(Snapshot.of_worktree(repo))
    except EvalgitError:
        return {}
    found = {}
    for now in worktree.boards:
        if now.state == "passed" and (was := blocking.get(now.id)):
            paths = differing_files(was.sets, now.sets) if was.sets else []
            paths = [path for path in paths if not path.startswith(f"{now.folder}/")]
            if judged.snapshot.below(now.folder) != worktree.snapshot.below(now.folder):
                paths.insert(0, now.folder)
            found[now.id] = paths + [layout.CONFIG] * (judged.suite.config != worktree.suite.config)
    return found


def _new_reports(case: Standing, committed: set[str]) -> tuple[str, ...]:
    paths = set(case.tally.reports.values()) - committed
    return tuple(sorted(path for path in paths if not layout.is_private(path)))
