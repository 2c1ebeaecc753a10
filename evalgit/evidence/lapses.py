"""Why an old report no longer counts, in few enough words to spare reading it again.

Most old reports share a case's current digest, and differ only in the files that were used.
"""

from array import array
from collections.abc import Collection, Iterable
from typing import cast
from zlib import crc32

from msgspec import Struct

from evalgit.evidence.reports import Report, each_shared, shared_uses
from evalgit.evidence.used import View
from evalgit.evidence.uses import Kind, Use, place_bits

_MOST_LISTINGS = 4


class Lapse(Struct, frozen=True, array_like=True, gc=False):
    """Wherever none of these uses holds, a report counts for these digests at most."""

    names: tuple[str, ...]  # The kind and path of each use,
    checksums: bytes  # and those with its id. One that collides only gets a report read in vain.
    digests: tuple[str, ...]


class Lapses:
    """A use is gone when it holds in no view, since a report does not say which it had."""

    def __init__(self, views: Collection[View]) -> None:
        self._views = views
        self._seen: set[str] = set()
        self._holding: set[int] = set()
        self._listings = 0

    def find(self, path: str, report: Report) -> Lapse:
        """It reads only as far as it must, which for an old report is not far."""
        names, checksums = [], array("I")
        total = len(report.cases)
        pending = (1 << total) - 1
        for group in each_shared(path, report):
            try:
                covered = pending & place_bits(group.results, total)
            except ValueError:
                continue  # Reading the report whole says what is wrong with it.
            for use in group.uses if covered else ():
                if (name := _name(use)) not in self._seen:
                    self.look_at(_name(u) for each in shared_uses(path, report) for u in each.uses)
                if (checksum := _checksum(name, use.id)) not in self._holding:
                    names.append(name)
                    checksums.append(checksum)
                    pending ^= covered
                    break
            if not pending:
                break
        results = enumerate(report.cases if pending else ())
        left = {each.digest for place, each in results if pending >> place & 1}
        return Lapse(tuple(names), checksums.tobytes(), tuple(sorted(left | report.ruled_digests)))

    def stands(self, lapse: Lapse) -> bool:
        """After a `look_at` its names."""
        return self._holding.isdisjoint(memoryview(lapse.checksums).cast("I"))

    def look_at(self, names: Iterable[str]) -> None:
        new = set(names) - self._seen
        self._seen |= new
        parts = (name.partition(" ") for name in new)
        uses = [Use(path, cast(Kind, kind), "", "") for kind, _, path in parts]
        for view in self._views:
            if not view.has_listed(uses):
                self._listings += 1
                if self._listings > _MOST_LISTINGS:  # Each takes a git process.
                    view.pin()
                view.prefetch(uses)
            self._holding.update(_checksum(_name(u), view.id_of(u.path, u.kind)) for u in uses)


def _name(use: Use) -> str:
    return f"{use.kind} {use.path}"


def _checksum(name: str, held: str) -> int:
    return crc32(f"{name} {held}".encode())
