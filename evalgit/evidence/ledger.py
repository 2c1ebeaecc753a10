"""The reports of one snapshot. Each is checked once, and read again only when it matters."""

import os
import struct
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from zlib import crc32

from msgspec import Struct

from evalgit import layout
from evalgit.cases.suite import location
from evalgit.evidence.reports import Report, check_seal, parse_report
from evalgit.git.snapshot import Snapshot
from evalgit.limits import read_limited


class _Contents(Struct, frozen=True, array_like=True, gc=False):
    """Which digests and ids a report speaks of."""

    digests: bytes  # A checksum of each. One that collides only gets a report read in vain.
    ids: str  # One to a line.
    overruled: list[str]


class Ledger:
    def __init__(self, snapshot: Snapshot, *, private: bool = False) -> None:
        self.snapshot = snapshot
        self._private = private
        self._parsed: dict[str, Report] = {}
        self._wanted: set[int] = set()
        self._sealed: set[str] = set()
        self._known: dict[str, _Contents] = {}
        self._files = snapshot.below(layout.HISTORY[:-1])
        self.paths = [path for path in self._files if layout.is_report(path)]

    def borrow(self, other: "Ledger") -> None:
        """Take over the work that another ledger has done on the same files."""
        ours, theirs = self._files.get, other._files
        self._known = {
            path: held
            for path, held in other._contents.items()
            if ours(path, "") == theirs.get(path)
        }
        self._sealed = other._sealed & self._known.keys()
        self._parsed = {path: other._parsed[path] for path in self._sealed}

    def concerning(self, digests: Collection[str]) -> dict[str, Report]:
        """The reports with a trial or an overrule for one of these digests."""
        self._wanted = _checksums(digests)
        reports = self.read(path for path, held in self._contents.items() if self._matters(held))
        for path, report in reports.items():
            if path not in self._sealed:
                check_seal(path, report)
        self._sealed = set(reports)
        return reports

    def naming(self, ids: Collection[str]) -> Iterator[tuple[str, set[str]]]:
        """Newest name first, each report with trials of these cases, and which of them."""
        wanted = set(ids)
        for path in sorted(self._contents, key=os.path.basename, reverse=True):
            if found := wanted.intersection(self._contents[path].ids.split("\n")):
                yield path, found

    def overruled_trials(self) -> set[str]:
        return {trial for held in self._contents.values() for trial in held.overruled}

    def read(self, paths: Iterable[str]) -> dict[str, Report]:
        wanted = list(paths)
        for path, content in self.snapshot.read(set(wanted) - self._parsed.keys()):
            self._parsed[path] = parse_report(path, content)
        return {path: self._parsed[path] for path in wanted}

    @cached_property
    def _contents(self) -> dict[str, _Contents]:
        unknown = [path for path in self.paths if path not in self._known]
        contents = self._known | self.snapshot.derive("reports", _Contents, unknown, self._index)
        folder = location(self.snapshot.repo, layout.PRIVATE_HISTORY) if self._private else ""
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if name.endswith(".json"):
                path = layout.PRIVATE_HISTORY + name
                self._parsed[path] = parse_report(path, read_limited(f"{folder}/{name}", path))
                contents[path] = _contents_of(self._parsed[path])
        return contents

    def _index(self, path: str, content: bytes) -> _Contents:
        report = parse_report(path, content)
        contents = _contents_of(report)
        if self._matters(contents):
            self._parsed[path] = report
        return contents

    def _matters(self, contents: _Contents) -> bool:
        return not self._wanted.isdisjoint(memoryview(contents.digests).cast("I"))


def _contents_of(report: Report) -> _Contents:
    digests = _checksums([each.digest for each in report.cases + report.overruled])
    ids = {result.id for result in report.cases} if report.evidence else ()
    overruled = [trial for overrule in report.overruled for trial in overrule.trials]
    return _Contents(struct.pack(f"{len(digests)}I", *digests), "\n".join(ids), overruled)


def _checksums(digests: Iterable[str]) -> set[int]:
    return set(map(crc32, map(str.encode, digests)))
