"""Which reports can leave the working tree without any case noticing."""

import os
from collections.abc import Iterator

from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.reports import parse_report
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.history.monitoring.state import latest_state
from evalgit.suite import layout

# An alert compares a monitoring run with the one before it.
_MONITORING_RUNS_KEPT = 2


class Pruning(Struct, frozen=True):
    removed: list[str]
    kept: list[str]
    uncommitted: list[str]  # Unused, but the working tree has the only copy.


class _Facts(Struct, frozen=True):
    digests: set[int]
    failed: set[int]
    overrules: bool
    monitored: set[str] | None  # The cases of a report that is not evidence.


def plan_pruning(repo: Repository) -> Pruning:
    worktree, index = Snapshot.of_worktree(repo), Snapshot.of_index(repo)
    views = [worktree, index, Snapshot.of_commit(repo, repo.require("HEAD"))]
    assessments = [Assessment(view, private=True) for view in views]
    # With the cases gone by accident, every report would look unused.
    assessments[0].suite.require_cases()
    paths = sorted(assessments[0].ledger.paths)
    facts = {path: _facts(path, content) for path, content in worktree.read(paths)}
    needed = {path for assessment in assessments for path in _in_use(assessment)}
    needed.update(path for path in paths if facts[path].overrules)
    needed.update(_latest_monitoring(facts, set(assessments[0].suite.entries)))
    on_disk, staged, committed = (view.below(layout.HISTORY[:-1]) for view in views)
    held = {path for path in paths if on_disk[path] == staged.get(path) == committed.get(path)}
    removed = _without_hiding_failures(held - needed, facts)
    return Pruning(
        # Failures go last, so that a prune which is cut short does not leave only the passes.
        sorted(removed, key=lambda path: (bool(facts[path].failed), path)),
        [path for path in paths if path not in removed],
        [path for path in paths if path not in held and path not in needed],
    )


def remove_reports(repo: Repository, paths: list[str]) -> None:
    for path in paths:
        try:
            os.unlink(repo.path(path))
        except FileNotFoundError:
            pass  # Outside a sparse checkout, or another prune was first.
        except OSError as error:
            raise EvalgitError(f"cannot remove {path}: {error.strerror}") from None


def _in_use(assessment: Assessment) -> Iterator[str]:
    ledger, entries = assessment.ledger, assessment.suite.entries
    yield from assessment.reports
    if holds_alert_state := latest_state(ledger)[0]:
        yield holds_alert_state
    # A case that was set back to a draft finds its results again when it is promoted.
    drafts = assessment.stand(entry for entry in entries.values() if entry.case.tier == "draft")
    yield from ledger.concerning({case.binding.digest for case in drafts})
    # The latest result is what makes a case stale rather than never run.
    unseen = set(entries)
    # The latest pass is what names the cause of a failure.
    failing = {case.id for case in assessment.cases if case.state == "failed"}
    for path, ids in ledger.naming(entries):
        if layout.is_private(path):
            continue
        if ids & unseen:
            unseen -= ids
            yield path
        if ids & failing:
            results = ledger.read([path])[path].cases
            if passed := failing & {each.id for each in results if each.status == "passed"}:
                failing -= passed
                yield path


def _latest_monitoring(facts: dict[str, _Facts], unseen: set[str]) -> Iterator[str]:
    """The last runs, and the last of each case, since some cases are monitored less often."""
    runs = {path: ids for path, each in facts.items() if (ids := each.monitored) is not None}
    for number, path in enumerate(sorted(runs, key=os.path.basename, reverse=True)):
        if number < _MONITORING_RUNS_KEPT or runs[path] & unseen:
            unseen = unseen - runs[path]
            yield path


def _without_hiding_failures(unused: set[str], facts: dict[str, _Facts]) -> set[str]:
    """A failure stays while any trial of its digest does, or a revert would find only passes."""
    failures: dict[int, list[str]] = {}
    for path in unused:
        for digest in facts[path].failed:
            failures.setdefault(digest, []).append(path)
    removed, staying = set(unused), list(facts.keys() - unused)
    while staying:
        for digest in facts[staying.pop()].digests & failures.keys():
            spared = removed.intersection(failures.pop(digest))
            removed -= spared
            staying += spared
    return removed


def _facts(path: str, content: bytes) -> _Facts:
    report = parse_report(path, content)
    if not report.evidence:
        return _Facts(set(), set(), False, {result.id for result in report.cases})
    # Hashes keep this small; a collision only spares a report.
    failed = {hash(result.digest) for result in report.cases if result.status == "failed"}
    digests = {hash(result.digest) for result in report.cases}
    return _Facts(digests, failed, bool(report.overruled), None)
