"""A board's calls to its subject or the judge: cached, capped and watched as in `run`."""

from collections import deque
from collections.abc import Callable, Iterable

from msgspec import Struct

from evalgit.base.errors import TrialError
from evalgit.base.terminal import some
from evalgit.evidence.answer_cache import AnswerCache, CachedTrial
from evalgit.evidence.boards.digests import BoardBinding
from evalgit.evidence.uses import Used
from evalgit.git.snapshot import Snapshot
from evalgit.running.calls import CallLoop, Progress
from evalgit.running.cost_cap import cap_reached
from evalgit.running.plan import Request, new_id
from evalgit.running.scheduler import undisturbed
from evalgit.running.spending import Spending
from evalgit.running.watch import InputWatch
from evalgit.suite.config import Config, Responder


class Call(Struct):
    """One conversation. It ends with `record` or with a `fault`."""

    id: str
    key: str
    binding: BoardBinding
    turns: int = 1
    record: CachedTrial | None = None
    fault: str = "it was not asked"
    erred: bool = False


class CachedCalls:
    def __init__(
        self,
        snapshot: Snapshot,
        config: Config,
        responder: tuple[str, Responder],
        calls: list[Call],
        request: Request,
        holds: Callable[[Used], bool] = lambda used: not used,
    ) -> None:
        """Fill the calls that the cache can. Nothing is asked until `execute`."""
        self._role, self._settings = responder
        self._calls = calls
        self._cache = AnswerCache(snapshot.repo)
        self._watch = InputWatch(snapshot.repo, calls)
        self.loop = CallLoop(
            snapshot, config, request.max_calls, request.jobs, responders=dict([responder])
        )
        cached = {} if request.afresh else self._cache.find(call.key for call in calls)
        for call in calls:
            states = ("", self._watch.disk_state(call))
            records = (each for each in cached.get(call.key, ()) if each.disk_state in states)
            call.record = next((each for each in records if holds(each.used)), None)
        self._open = [call for call in calls if call.record is None]

    @property
    def spending(self) -> Spending:
        total = sum(map(self._cost, self._open))
        return self.loop.spending(self._role, total, len(self._calls) - len(self._open))

    @property
    def open_ids(self) -> list[str]:
        return [call.id for call in self._open]

    def execute(
        self,
        fill: Callable[[Call, CachedTrial], None],
        progress: Progress,
        changed: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """`changed` gives the ids whose inputs differ by the end, as when a file joined them."""
        try:
            queue = deque(self._open)
            self.loop.run(queue, lambda c: self._make(c, fill), self._cost, progress, self._role)
        finally:
            with undisturbed():
                self._settle(set(changed()))

    def _cost(self, call: Call) -> int:
        return self._settings.calls_for(call.turns)

    def _make(self, call: Call, fill: Callable[[Call, CachedTrial], None]) -> None:
        record = CachedTrial(call.key, new_id(), _cache_id(call), "", self._watch.disk_state(call))
        try:
            if obstacle := self._watch.obstacle_to(call):
                raise TrialError.plain(obstacle)
            self.loop.require(self._role)
            fill(call, record)
        except TrialError as error:
            call.fault, call.erred = self.loop.redactor(str(error), error.quoted), True
        else:
            self._cache.add(record, now=True)
            call.record = record

    def _settle(self, changed: set[str]) -> None:
        self._watch.look_again()
        discarded = []
        for call in self._open:
            if self.loop.capped and not (call.erred or self.loop.interrupted):
                call.fault = cap_reached()
            if (touched := self._watch.touched(call)) or call.id in changed:
                discarded.append(_cache_id(call))
                call.record = None
                call.fault = changed_meanwhile(touched)
        # Those of a killed run that this one took up are vouched for along with its own.
        for call in self._calls:
            if call.record and call.record.disk_state:
                self._cache.add(call.record, now=False)
        self._cache.finish(discarded)


def changed_meanwhile(paths: list[str]) -> str:
    return (
        f"{some(paths) or 'its inputs'} changed during the run. If the run itself writes there, "
        "have git ignore it or narrow `inputs`"
    )


def _cache_id(call: Call) -> str:
    return f"board {call.id}"  # No case's id has a space.
