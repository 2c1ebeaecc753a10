"""Why an old report no longer counts, in few enough words to spare reading it again.

Most old reports share a case's current digest, and differ only in the files that were used.
"""

from collections.abc import Collection, Iterable

from msgspec import Struct

from evalgit.evidence.reports import Report, shared_uses
from evalgit.evidence.used import View
from evalgit.evidence.uses import Use, places

_MOST_LISTINGS = 4


class Lapse(Struct, frozen=True, array_like=True, gc=False):
    """Wherever none of these uses holds, a report counts for these digests at most."""

    uses: tuple[Use, ...]
    digests: tuple[str, ...]


class Lapses:
    def __init__(self, views: Collection[View]) -> None:
        self._views = views
        self._gone: set[Use] = set()
        self._held: set[Use] = set()
        self._listings = 0

    def find(self, path: str, report: Report) -> Lapse:
        groups = shared_uses(path, report)
        self.look_at(use for group in groups for use in group.uses)
        uses: list[Use] = []
        seen: set[str] = set()
        pending = set(range(len(report.cases)))
        for group in groups:
            if not pending:
                break
            if use := next(filter(self._gone.__contains__, group.uses), None):
                spans = set(group.results.split()) - seen
                seen |= spans
                try:
                    covered = pending.intersection(places(spans, len(report.cases)))
                except ValueError:
                    continue  # Reading the report whole says what is wrong with it.
                pending -= covered
                uses += [use] * bool(covered)
        left = (*map(report.cases.__getitem__, pending), *report.overruled, *report.carried)
        return Lapse(tuple(uses), tuple(sorted({each.digest for each in left})))

    def stands(self, lapse: Lapse) -> bool:
        self.look_at(lapse.uses)
        return self._gone.issuperset(lapse.uses)

    def look_at(self, uses: Iterable[Use]) -> None:
        """A use is gone when it holds in no view, since a report does not say which it had."""
        if not (new := set(uses) - self._gone - self._held):
            return
        for view in self._views:
            if not view.has_listed(new):
                self._listings += 1
                if self._listings > _MOST_LISTINGS:  # Each takes a git process.
                    view.pin()
            held = new.difference(view.lapsed(new))
            self._held |= held
            new -= held
        self._gone |= new
