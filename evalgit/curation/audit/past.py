"""When cases were written and what files held then, from a fixed number of git processes."""

import os
from bisect import bisect_right
from collections.abc import Collection, Iterator

from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.base.limits import MOST_YAML_BYTES
from evalgit.git.listing import object_id
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.entries import Entry

MOST_CASE_BYTES = 32 << 20
_MOST_PATHSPECS = 200


class Commit(Struct, frozen=True):
    id: str
    time: int
    changes: dict[str, tuple[str, str]]  # Each path's blob before and after; empty for none.


def wording(entry: Entry) -> str:
    """Changes when a person rewrites or annotates a case, but not with its tier or its file."""
    case = entry.case
    return f"{case.id} {entry.tested[:16]} {case.affected_by} {case.notes}"


def drafting(entry: Entry) -> str:
    return f"{entry.case.id} {entry.case.tier}"


class Past:
    """The first-parent line of HEAD, oldest first, as far as it touches the cases or `paths`."""

    def __init__(self, repo: Repository, head: str, paths: Collection[str]) -> None:
        self.repo = repo
        self.commits = _log(repo, head, paths)
        self.is_cut_short = False
        self._head = Snapshot.of_commit(repo, head).below("")
        self._touched: dict[str, list[int]] = {}
        for number, commit in enumerate(self.commits):
            for path in commit.changes:
                self._touched.setdefault(path, []).append(number)
        # The commit that last brought in each `wording` and `drafting`.
        self.since = self._date_cases()

    def blob_at(self, path: str, number: int) -> str:
        touched = self._touched.get(path, [])
        later = bisect_right(touched, number)
        if later < len(touched):
            return self.commits[touched[later]].changes[path][0]
        return object_id(self._head[path]) if path in self._head else ""

    def sizes(self, blobs: Collection[str]) -> dict[str, int]:
        request = "".join(f"{blob}\n" for blob in blobs).encode()
        listed = self.repo.git("cat-file", "--batch-check=%(objectsize)", stdin=request)
        found = zip(blobs, listed.splitlines(), strict=True)
        return {blob: int(size) if size.isdigit() else 0 for blob, size in found}

    def _date_cases(self) -> dict[str, int]:
        steps = self._affordable_steps()
        blobs = {blob for _, changes in steps for _, blob in changes if blob}
        marks = self.repo.cache.lookup("audit-cases", list[str], sorted(blobs), self._read_marks)
        held: dict[str, set[str]] = {}
        since: dict[str, int] = {}
        for number, changes in steps:
            before: set[str] = set()
            after: set[str] = set()
            for path, blob in changes:
                before |= held.get(path, set())
                # A version that cannot be read leaves its cases as they were.
                held[path] = (set(marks[blob]) or held.get(path, set())) if blob else set()
                after |= held[path]
            since.update(dict.fromkeys(after - before, number))
        return since

    def _affordable_steps(self) -> list[tuple[int, list[tuple[str, str]]]]:
        """The new versions of case files by commit. Those past the limit fold into one step."""
        steps = [
            (number, [(p, new) for p, (_, new) in commit.changes.items() if layout.is_case_file(p)])
            for number, commit in enumerate(self.commits)
        ]
        sizes = self.sizes({blob for _, changes in steps for _, blob in changes if blob})
        spent = 0
        for position in range(len(steps) - 1, 0, -1):
            spent += sum(sizes.get(blob, 0) for _, blob in steps[position][1])
            if spent > MOST_CASE_BYTES:
                self.is_cut_short = True
                folded = dict(pair for _, changes in steps[: position + 1] for pair in changes)
                return [(position, list(folded.items())), *steps[position + 1 :]]
        return steps

    def _read_marks(self, blobs: list[str]) -> Iterator[tuple[str, list[str]]]:
        from evalgit.suite.config import Config
        from evalgit.suite.parsing import parse_case_file

        too_large = {blob for blob, size in self.sizes(blobs).items() if size > MOST_YAML_BYTES}
        yield from ((blob, []) for blob in too_large)
        for blob, content in self.repo.read_objects(set(blobs) - too_large):
            try:
                # As the private set, which spares the privacy scan.
                entries = parse_case_file(layout.PRIVATE_SET, content, Config().privacy).entries
            except EvalgitError:
                yield blob, []
            else:
                # The empty mark tells a file with no cases from one that cannot be read.
                yield blob, ["", *map(wording, entries), *map(drafting, entries)]


def _log(repo: Repository, head: str, paths: Collection[str]) -> list[Commit]:
    wanted = {layout.GOLDEN_SET, layout.CASES, *paths}
    if len(wanted) > _MOST_PATHSPECS:
        wanted = {path.partition("/")[0] for path in wanted}
    pathspecs = list(map(repo.pathspec, wanted)) if len(wanted) <= _MOST_PATHSPECS else []
    walk = ("--first-parent", "--diff-merges=first-parent", "--reverse", "--root")
    form = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-color")
    output = repo.git("log", *walk, *form, "--format=%H %at", head, "--", *pathspecs)
    fields = iter(os.fsdecode(output).split("\0"))
    commits: list[Commit] = []
    for words in filter(None, map(str.split, fields)):
        if words[0].startswith(":"):
            old = words[2] if words[0].startswith(":100") else ""
            new = words[3] if words[1].startswith("100") else ""
            commits[-1].changes[repo.from_top(next(fields))] = old, new
        else:
            commits.append(Commit(words[0], int(words[1]), {}))
    return commits
