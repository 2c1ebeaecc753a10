"""Why an old report no longer counts, in few enough words to spare reading it again.

Most old reports share a case's current digest, and differ only in the files that were used.
"""

from collections.abc import Collection, Iterable

from msgspec import Struct

from evalgit.evidence.reports import Report, each_shared, shared_uses
from evalgit.evidence.used import View
from evalgit.evidence.uses import Use, Used, places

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
        """It reads only as far as it must, which for an old report is not far."""
        uses: list[Use] = []
        seen: set[str] = set()
        pending = set(range(len(report.cases)))
        for group in each_shared(path, report):
            if not pending:
                break
            if not self._is_quick(group.uses):
                self.look_at(use for each in shared_uses(path, report) for use in each.uses)
            self.look_at(group.uses)
            if use := next(filter(self._gone.__contains__, group.uses), None):
                spans = set(group.results.split()) - seen
                seen |= spans
                try:
                    covered = pending.intersection(places(spans, len(report.cases)))
                except ValueError:
                    continue  # Reading the report whole says what is wrong with it.
                pending -= covered
                uses += [use] * bool(covered)
        left = {report.cases[place].digest for place in pending} | report.ruled_digests
        return Lapse(tuple(uses), tuple(sorted(left)))

    def _is_quick(self, uses: Used) -> bool:
        """Whether these need no git process. One that does may as well list for a whole report."""
        is_known = self._gone.issuperset(uses) or self._held.issuperset(uses)
        return is_known or next(iter(self._views)).has_listed(uses)

    def stands(self, lapse: Lapse) -> bool:
        """After a `look_at` its uses."""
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
