"""Results that a change sets aside or deletes."""

from collections.abc import Collection, Iterator

from evalgit import layout
from evalgit.errors import EvalgitError
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.reports import check_seal, parse_report
from evalgit.evidence.weakening import Weakening
from evalgit.git.snapshot import Snapshot
from evalgit.terminal import count, excerpt


def overruled(now: Assessment, paths: Collection[str]) -> Iterator[Weakening]:
    """The overrules in these reports that bear on the verdict."""
    reports = [each for path, each in now.reports.items() if path in paths and each.evidence]
    overrules = [overrule for report in reports for overrule in report.overruled]
    ids = _current_ids(now) if overrules else {}
    for overrule in overrules:
        if name := ids.get(overrule.digest):
            message = f"{count(len(overrule.trials), 'result')} overruled"
            yield Weakening(name, "overruled", message, excerpt(overrule.reason, 400) or None)


def deleted(base: Snapshot, paths: Collection[str], now: Assessment) -> Iterator[Weakening]:
    """The results in these reports of the base that would count now, and that no report holds."""
    ids = _current_ids(now)
    kept = [each for path, each in now.reports.items() if each.evidence and layout.is_report(path)]
    held = {(each.digest, each.trial, each.status) for report in kept for each in report.cases}
    set_aside = {
        (each.digest, trial)
        for report in kept
        for each in report.overruled
        for trial in each.trials
    }
    base.below(layout.EVAL)
    for path, content in base.read(paths):
        try:
            report = parse_report(path, content)
            check_seal(path, report)
        except EvalgitError:
            continue  # It proved nothing, and deleting it is the repair that the gate asks for.
        failed: dict[str, bool] = {}
        for result in report.cases if report.evidence else ():
            name, trial = ids.get(result.digest), (result.digest, result.trial)
            if name and trial not in set_aside and (*trial, result.status) not in held:
                failed[name] = failed.get(name, False) or result.status == "failed"
        for name, is_red in failed.items():
            what = "a failure" if is_red else "results"
            message = f"{what} for the current content went with the report {path}"
            yield Weakening(name, "report_deleted", message)


def _current_ids(now: Assessment) -> dict[str, str]:
    return {case.binding.digest: case.id for case in now.cases if not case.entry.private}
