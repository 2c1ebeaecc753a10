"""Making sure that what ran is what the digests name."""

import os
from collections.abc import Iterable
from hashlib import sha256
from typing import Protocol

from evalgit.base.terminal import some
from evalgit.evidence.assessment import Standing
from evalgit.evidence.digests import InputSet
from evalgit.git.listing import SUBMODULE
from evalgit.git.repository import Repository
from evalgit.running.presence import describe, find_gaps, is_checked_out

_Stat = tuple[int, int, int, int] | None
# Whatever the person's settings hide.
_STATUS = ("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")


class _Binding(Protocol):
    @property
    def sets(self) -> tuple[InputSet, ...]: ...


class Bound(Protocol):
    """A case, or a challenge of a board."""

    @property
    def binding(self) -> _Binding: ...


class InputWatch:
    """Digests show an edit that stays. Only the disk shows one that was undone in time."""

    def __init__(self, repo: Repository, cases: Iterable[Bound]) -> None:
        self._repo = repo
        sets = {inputs for case in cases for inputs in case.binding.sets}
        self._entries = {path: entry for inputs in sets for path, entry in inputs.files.items()}
        self._before = {path: self._stat(path) for path in self._entries}
        sizes = {path: stat and stat[2] for path, stat in self._before.items()}
        self._gaps = find_gaps(repo, self._entries, sizes)
        self._absent = set(self._gaps)
        # A check that runs no code reads from git what a sparse checkout leaves out.
        self._unreadable = {
            path for path, gaps in self._gaps.items() if gaps[0].kind != "sparse" or gaps[0].module
        }
        self._obstacles: dict[object, str | None] = {}
        self._dirty = self._dirty_submodules()
        self._touched: set[str] = set()
        self._disk_states: dict[InputSet, str] = {}
        self._among: dict[tuple[InputSet, int], list[str]] = {}

    def obstacle(self, case: Standing) -> str | None:
        return self.obstacle_to(
            case, bool(case.entry.case.prompts or case.entry.case.probe.command)
        )

    def obstacle_to(self, case: Bound, runs_code: bool = True) -> str | None:
        """Why a trial of this case could not be evidence."""
        if not (self._absent or self._dirty):
            return None
        if (key := (case.binding.sets, runs_code)) not in self._obstacles:
            self._obstacles[key] = self._find_obstacle(case, runs_code)
        return self._obstacles[key]

    def _find_obstacle(self, case: Bound, runs_code: bool) -> str | None:
        if dirty := self._of(case, self._dirty):
            return f"the submodule {some(dirty)} has uncommitted changes; commit them there first"
        absent = self._of(case, self._absent if runs_code else self._unreadable)
        return describe([gap for path in absent for gap in self._gaps[path]]) if absent else None

    def disk_state(self, case: Bound) -> str:
        """A name for the state on disk, when the watch began, of a case's inputs."""
        for inputs in case.binding.sets:
            if inputs not in self._disk_states:
                stats = repr([self._before[path] for path in sorted(inputs.files)])
                self._disk_states[inputs] = sha256(stats.encode()).hexdigest()[:12]
        return "-" + "".join([self._disk_states[inputs] for inputs in case.binding.sets])

    def look_again(self) -> None:
        self._touched = {path for path, stat in self._before.items() if self._stat(path) != stat}
        self._touched |= self._dirty_submodules() - self._dirty
        self._among.clear()

    def touched(self, case: Bound) -> list[str]:
        return self._of(case, self._touched) if self._touched else []

    def _of(self, case: Bound, paths: set[str]) -> list[str]:
        for inputs in case.binding.sets:
            if (inputs, id(paths)) not in self._among:
                self._among[inputs, id(paths)] = sorted(inputs.files.keys() & paths)
        return [path for inputs in case.binding.sets for path in self._among[inputs, id(paths)]]

    def _stat(self, path: str) -> _Stat:
        if self._entries[path].startswith(SUBMODULE):
            return 0, 0, 0, 0
        try:
            found = os.lstat(f"{self._repo.root}/{path}")
        except OSError:
            return None
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino

    def _dirty_submodules(self) -> set[str]:
        return {
            path
            for path, entry in self._entries.items()
            if entry.startswith(SUBMODULE)
            and is_checked_out(self._repo, path)
            and self._repo.ask("-C", self._repo.to_top(path), *_STATUS) != ""
        }
