"""The copies of one run, and which of them each trial works in."""

import threading
import time
from functools import cached_property

from evalgit.base.errors import EvalgitError, TrialError
from evalgit.base.processes import Processes, Stopped
from evalgit.evidence.used import Reads
from evalgit.git import access
from evalgit.git.snapshot import Snapshot
from evalgit.running.observing.copy import ObservedCopy, Seen
from evalgit.running.observing.need import REST_PER_SCAN
from evalgit.running.observing.original import Original

# Commands that run together get a copy each, until those hold this many files in all.
_MOST_FILES = 20_000
_CAUSES = {
    "files": "read",
    "absent": "looked for",
    "listed": "listed",
    "searched": "git listed the files",
}


class _Pooled:
    def __init__(self, copy: ObservedCopy) -> None:
        self.copy = copy
        self.visitors = 0
        self.kind: object = None  # That of the last to enter.
        self.afresh_at = 0.0


class Visit:
    """One trial's time in a copy."""

    __slots__ = ("copy", "pooled", "start")

    def __init__(self, pooled: _Pooled, start: int) -> None:
        self.pooled, self.copy, self.start = pooled, pooled.copy, start


class Copies:
    def __init__(self, snapshot: Snapshot, processes: Processes, parent: str) -> None:
        self._snapshot = snapshot
        self._processes = processes
        self._parent = parent
        self._pools: dict[str, list[_Pooled]] = {}
        self._closed = False
        self._lock = threading.Lock()

    def enter(self, worker: str, kind: object = None) -> Visit:
        """Long-lived workers, named by `worker`, have one copy. Commands may share, by `kind`."""
        with self._lock:
            pool = self._pools.setdefault(worker, [])
            pooled = pool[0] if worker and pool else self._choose(pool, kind, forgets=not worker)
            copy = pooled.copy
            is_cheap = time.monotonic() - pooled.afresh_at > copy.scan_seconds * REST_PER_SCAN
            is_alone = not worker and not pooled.visitors
            afresh = is_alone and (copy.is_small or is_cheap or pooled.kind != kind)
            start = copy.enter(afresh=afresh)
            if afresh:
                pooled.afresh_at = time.monotonic()
            pooled.visitors += 1
            pooled.kind = kind
            return Visit(pooled, start)

    def leave(self, visit: Visit) -> None:
        with self._lock:
            visit.pooled.visitors -= 1

    def reads(self, seen: Seen) -> Reads:
        from_top = self._snapshot.repo.from_top
        fields: dict[str, dict[str, str]] = {kind: {} for kind in _CAUSES}
        for kind, path in seen:
            if kind == "everything":
                return Reads(everything="git read the history")
            fields[kind][from_top(path)] = _CAUSES[kind]
        if not self._sees_listings:
            fields["searched"][from_top("")] = "listings cannot be seen here"
        return Reads(fields["files"], fields["absent"], fields["listed"], fields["searched"])

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for pool in self._pools.values():
                while pool:
                    pool.pop().copy.close()

    def _choose(self, pool: list[_Pooled], kind: object, forgets: bool) -> _Pooled:
        idle = [each for each in pool if not each.visitors]
        best = min(idle or pool, key=lambda each: (each.kind != kind, each.visitors), default=None)
        if best and idle:
            return best
        if self._closed:
            raise Stopped
        try:
            if best and (len(pool) + 1) * len(self._original.files) > _MOST_FILES:
                return best
            pool.append(
                _Pooled(ObservedCopy(self._original, self._parent, self._processes, forgets))
            )
        except (OSError, EvalgitError) as error:
            fault = "cannot copy the checkout; set TMPDIR, or `observe: false`"
            raise TrialError.quoting(fault, error) from None
        return pool[-1]

    @cached_property
    def _original(self) -> Original:
        return Original(self._snapshot)

    @cached_property
    def _sees_listings(self) -> bool:
        return access.records_listings(self._parent)
