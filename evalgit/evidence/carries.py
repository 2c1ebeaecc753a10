"""When a carry stands in for a pass."""

from collections.abc import Iterable, Mapping

from evalgit.evidence.digests import Binding
from evalgit.evidence.reports import Carry, Report
from evalgit.evidence.used import Use, View
from evalgit.suite import layout

Batches = dict[str, set[Use]]  # What each batch of one digest used.


class Carries:
    """Those in some reports."""

    def __init__(self, reports: Mapping[str, Report]) -> None:
        self.by_digest: dict[str, list[tuple[str, Carry]]] = {}
        for path in sorted(reports, reverse=True):
            for carry in reports[path].carried if reports[path].evidence else ():
                self.by_digest.setdefault(carry.digest, []).append((path, carry))
        self._batches = batches_of(reports, self.by_digest) if self.by_digest else {}

    def holding(self, binding: Binding, private: bool) -> tuple[str, Carry] | None:
        """The newest that still holds for a case, and its report."""
        for path, carry in self.by_digest.get(binding.digest, ()):
            if (
                (private or not layout.is_private(path))
                and binding.view.holds(carry.used)
                and not overlooked(binding.view, carry.used, self._batches[carry.digest])
            ):
                return path, carry
        return None


def batches_of(reports: Mapping[str, Report], digests: Iterable[str]) -> dict[str, Batches]:
    found: dict[str, Batches] = {digest: {} for digest in digests}
    for report in reports.values():
        for result in report.cases if report.evidence else ():
            if result.digest in found and result.status != "error":
                found[result.digest].setdefault(result.batch, set()).update(result.used)
    return found


def overlooked(view: View, covered: Iterable[Use], batches: Batches) -> list[Use]:
    """What made a batch stale, where a carry that covers these paths knows nothing of it.

    Otherwise a carry that a run has replaced would come back with an edit that nobody carried.
    """
    known = {(use.path, use.kind) for use in covered}
    lapses = map(view.lapsed, batches.values())
    return [
        use
        for lapsed in lapses
        if known.isdisjoint((use.path, use.kind) for use in lapsed)
        for use in lapsed
    ]
