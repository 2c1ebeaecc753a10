"""When a carry stands in for a pass."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from evalgit.evidence.reports import Carry, Report
from evalgit.evidence.uses import Use
from evalgit.suite import layout

if TYPE_CHECKING:
    from evalgit.evidence.assessment import Standing

Batches = dict[str, set[Use]]  # What each batch of one digest used.


def apply_carries(cases: "Iterable[Standing]", reports: Mapping[str, Report]) -> None:
    """Mark as carried each weighed case that lacks evidence and has a carry that still holds."""
    carries: dict[str, list[tuple[str, Carry]]] = {}
    for path in sorted(reports, reverse=True):
        for carry in reports[path].carried if reports[path].evidence else ():
            carries.setdefault(carry.digest, []).append((path, carry))
    if not carries:
        return
    batches = batches_of(reports, carries)
    for case in cases:
        if case.binding.digest not in carries or not is_open_to_carry(case):
            continue
        for path, carry in carries[case.binding.digest]:
            if (
                (case.entry.private or not layout.is_private(path))
                and case.binding.view.holds(carry.used)
                and not overlooked(case, carry.used, batches[carry.digest])
            ):
                case.state, case.carry, case.carried_in = "carried", carry, path
                break


def is_open_to_carry(case: "Standing") -> bool:
    """Even one failure on the current content beats a carry."""
    return (
        case.state in ("stale", "never_run", "error")
        and not (case.entry.case.redline or case.problems)
        and not case.tally.with_status("failed")
    )


def batches_of(reports: Mapping[str, Report], digests: Iterable[str]) -> dict[str, Batches]:
    found: dict[str, Batches] = {digest: {} for digest in digests}
    for report in reports.values():
        for result in report.cases if report.evidence else ():
            if result.digest in found and result.status != "error":
                found[result.digest].setdefault(result.batch, set()).update(result.used)
    return found


def overlooked(case: "Standing", covered: Iterable[Use], batches: Batches) -> list[Use]:
    """What made a batch stale, where a carry that covers these paths knows nothing of it.

    Otherwise a carry that a run has replaced would come back with an edit that nobody carried.
    """
    known = {(use.path, use.kind) for use in covered}
    lapses = map(case.binding.view.lapsed, batches.values())
    return [
        use
        for lapsed in lapses
        if known.isdisjoint((use.path, use.kind) for use in lapsed)
        for use in lapsed
    ]
