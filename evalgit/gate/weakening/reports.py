"""Results that a change sets aside or deletes."""

from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from evalgit.base.terminal import count, excerpt
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.ledger import committed_reports, read_intact
from evalgit.evidence.reports import Report
from evalgit.gate.weakening.record import Weakening
from evalgit.git.listing import object_id
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout


def overruled(now: Assessment, paths: Collection[str]) -> Iterator[Weakening]:
    """The overrules in these reports that bear on the verdict."""
    reports = [each for path, each in now.reports.items() if path in paths and each.evidence]
    overrules = [overrule for report in reports for overrule in report.overruled]
    ids = _current_ids(now) if overrules else {}
    for overrule in overrules:
        if name := ids.get(overrule.digest):
            message = f"{count(len(overrule.trials), 'result')} overruled"
            yield Weakening(name, "overruled", message, excerpt(overrule.reason, 400) or None)


def carried(now: Assessment, paths: Collection[str]) -> Iterator[Weakening]:
    """The carries in these reports that bear on the verdict."""
    for case in now.cases:
        if case.carry and case.carried_in in paths and not case.entry.private:
            message = "its last pass was carried over an edit, with no run"
            yield Weakening(case.id, "carried", message, excerpt(case.carry.reason, 400) or None)


def dropped_since(earlier: Snapshot, later: Snapshot) -> dict[str, Report]:
    """The reports that a commit after the base held, and that are gone or different now."""
    names: dict[str, str] = {}
    for repo in {earlier.repo, later.repo}:  # They differ if the suite has moved.
        commits = later.commit or "HEAD", f"^{earlier.commit}"
        names |= committed_reports(repo, *commits, "--", repo.pathspec(layout.HISTORY))
    for entry in later.below(layout.HISTORY[:-1]).values() if names else ():
        names.pop(object_id(entry), None)
    return read_intact(later.repo, names)


def deleted(
    reports: Mapping[str, Report], now: Assessment, *, only_failures: bool = False
) -> Iterator[Weakening]:
    """The results in these reports that would count now, and that no report holds."""
    if not reports:
        return
    # Under another name, since a report that was edited is both gone and there.
    gone = {f"{path}\0": replace(each, overruled=[], carried=[]) for path, each in reports.items()}
    cases = [case for case in now.cases if not case.entry.private]
    restored = [Standing(case.entry, case.binding, case.policy, case.problems) for case in cases]
    now.weigh(restored, now.reports | gone)
    for case, whole in zip(cases, restored, strict=True):
        failed: dict[str, bool] = {}
        for trial, result in whole.tally.trials.items():
            path, kept = whole.tally.reports[trial], case.tally.trials.get(trial)
            if path in gone and not (kept and kept.status == result.status):
                failed[path] = failed.get(path, False) or result.status == "failed"
        if not failed and whole.blocks and not case.blocks:
            # A result that has lapsed may be all that keeps an older pass or a carry from counting.
            holders = (path for path in gone if any(r.id == case.id for r in gone[path].cases))
            failed = dict.fromkeys(holders, False)
        for path, is_red in failed.items():
            if is_red or not only_failures:
                what = "a failure" if is_red else "results"
                message = f"{what} for the current content went with the report {path[:-1]}"
                yield Weakening(case.id, "report_deleted", message)


def _current_ids(now: Assessment) -> dict[str, str]:
    return {case.binding.digest: case.id for case in now.cases if not case.entry.private}
