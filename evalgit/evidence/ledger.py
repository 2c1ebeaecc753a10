"""The reports of one snapshot. Each is checked once, and read again only when it matters."""

import os
import re
import struct
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from zlib import crc32

from msgspec import Struct
from msgspec.structs import force_setattr

from evalgit.base.limits import read_limited
from evalgit.evidence.reports import Report, check_seal, intact, parse_report
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.loading import location


class _Contents(Struct, frozen=True, array_like=True, gc=False):
    """Which digests and ids a report speaks of."""

    digests: bytes  # A checksum of each. One that collides only gets a report read in vain.
    ids: str  # One to a line.
    overruled: list[str]
    has_failure: bool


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
        reports = self.read(self._paths_that_matter())
        self._wanted = set()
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

    def overruling(self) -> dict[str, Report]:
        return self.read(path for path, held in self._public_contents.items() if held.overruled)

    def has_failure(self) -> bool:
        return any(held.has_failure for held in self._public_contents.values())

    def read(self, paths: Iterable[str]) -> dict[str, Report]:
        wanted = list(paths)
        for path, content in self.snapshot.read(set(wanted) - self._parsed.keys()):
            self._keep(path, parse_report(path, content))
        return {path: self._parsed[path] for path in wanted}

    def _paths_that_matter(self) -> list[str]:
        """A commit and its push ask the same, so only the first one searches."""
        if self.snapshot.kind == "worktree":  # A file on disk may no longer be what its id says.
            return self._search(self._contents)
        listing = "".join([f"{self._files[path]} {path}\0" for path in self.paths])
        key = sha256(os.fsencode(listing) + _packed(sorted(self._wanted))).hexdigest()
        public = self.snapshot.repo.cache.lookup(
            "searches", list[str], [key], lambda _: [(key, self._search(self._public_contents))]
        )
        return public[key] + self._search(self._private_contents)

    def _search(self, contents: dict[str, _Contents]) -> list[str]:
        return [path for path, held in contents.items() if self._matters(held)]

    @cached_property
    def _contents(self) -> dict[str, _Contents]:
        return self._public_contents | self._private_contents

    @cached_property
    def _public_contents(self) -> dict[str, _Contents]:
        unknown = [path for path in self.paths if path not in self._known]
        return self._known | self.snapshot.derive("reports", _Contents, unknown, self._index)

    @cached_property
    def _private_contents(self) -> dict[str, _Contents]:
        contents = {}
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
            self._keep(path, report)
        return contents

    def _keep(self, path: str, report: Report) -> None:
        # A raw value that is not copied holds the whole file in memory.
        report.inputs.update({name: raw.copy() for name, raw in report.inputs.items()})
        force_setattr(report, "used", report.used.copy())
        self._parsed[path] = report

    def _matters(self, contents: _Contents) -> bool:
        return not self._wanted.isdisjoint(memoryview(contents.digests).cast("I"))


def committed_reports(repo: Repository, *selection: str) -> dict[str, str]:
    """The path of each blob that these commits wrote as a report. A merge may write one too."""
    log = repo.git(
        *("log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-show-signature"),
        *("--root", "--full-history", "-c", "--diff-filter=AM", *selection),
    )
    added = re.findall(r"(\w+) [AM]+\0([^\0]+)\0", os.fsdecode(log))
    paths = ((blob, repo.from_top(path)) for blob, path in added)
    return {blob: path for blob, path in paths if layout.is_report(path)}


def read_intact(repo: Repository, names: dict[str, str]) -> dict[str, Report]:
    return intact((names[blob], content) for blob, content in repo.read_objects(names, names))


def _contents_of(report: Report) -> _Contents:
    digests = _checksums(
        [each.digest for each in (*report.cases, *report.overruled, *report.carried)]
    )
    ids = {result.id for result in report.cases} if report.evidence else ()
    overruled = [trial for overrule in report.overruled for trial in overrule.trials]
    has_failure = any(result.status == "failed" for result in report.cases)
    return _Contents(_packed(digests), "\n".join(ids), overruled, has_failure)


def _packed(checksums: Collection[int]) -> bytes:
    return struct.pack(f"{len(checksums)}I", *checksums)


def _checksums(digests: Iterable[str]) -> set[int]:
    return set(map(crc32, map(str.encode, digests)))
