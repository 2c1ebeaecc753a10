"""A board's calls to its subject or the judge: cached, capped and watched as in `run`."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from evalgit.base.errors import TrialError
from evalgit.base.terminal import some
from evalgit.evidence.answer_cache import AnswerCache, CachedTrial
from evalgit.evidence.boards.digests import BoardBinding
from evalgit.git.snapshot import Snapshot
from evalgit.running.calls import Callers, OverBudget
from evalgit.running.own_code import processes_in
from evalgit.running.plan import Request, new_id
from evalgit.running.redaction import Redactor
from evalgit.running.scheduler import run_all, undisturbed
from evalgit.running.spending import Spending, spending_of
from evalgit.running.trials import Progress
from evalgit.running.watch import InputWatch
from evalgit.suite.config import Config, Responder


class Call(Struct):
    """One conversation. It ends with `kept` or with a `fault`."""

    id: str
    key: str
    binding: BoardBinding
    turns: int = 1
    kept: CachedTrial | None = None
    fault: str = "it was not asked"
    erred: bool = False


class Asking:
    def __init__(
        self,
        snapshot: Snapshot,
        config: Config,
        responder: tuple[str, Responder],
        calls: list[Call],
        request: Request,
    ) -> None:
        """Fill the calls that the cache can. Nothing is asked until `execute`."""
        self._role, self._settings = responder
        self._root = snapshot.repo.root
        self._calls = calls
        self._lanes = request.jobs or config.jobs
        self._cache = AnswerCache(snapshot.repo)
        self._watch = InputWatch(snapshot.repo, calls)
        self.redactor = Redactor(self._root, config.privacy)
        self.processes = processes_in(snapshot.repo.top)
        self.panel = Callers(dict([responder]), snapshot, self.processes, request.max_calls)
        self.interrupted = False
        cached = {} if request.afresh else self._cache.find(call.key for call in calls)
        for call in calls:
            states = ("", self._watch.disk_state(call))
            call.kept = next((k for k in cached.get(call.key, ()) if k.disk_state in states), None)
        self._open = [call for call in calls if call.kept is None]

    @property
    def spending(self) -> Spending:
        total = sum(self._settings.calls_for(call.turns) for call in self._open)
        cached = len(self._calls) - len(self._open)
        return spending_of({self._role: self._settings}, {self._role: total}, self._root, cached)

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

        def tick(done: int) -> None:
            progress(done, len(self._open), [])

        try:
            self.interrupted = bool(self._open) and not run_all(
                self._open,
                lambda call: self._make(call, fill),
                self._lanes,
                self.processes,
                tick,
                lambda: self.panel.prepare(self._role),
                self._settings.is_model,
            )
        finally:
            with undisturbed():
                self._settle(set(changed()))

    def _make(self, call: Call, fill: Callable[[Call, CachedTrial], None]) -> None:
        kept = CachedTrial(call.key, new_id(), _cache_id(call), "", self._watch.disk_state(call))
        try:
            if obstacle := self._watch.obstacle_to(call):
                raise TrialError.plain(obstacle)
            self.panel.require(self._role)
            fill(call, kept)
        except OverBudget:
            call.fault = "--max-calls was reached"
        except TrialError as error:
            call.fault, call.erred = self.redactor(str(error), error.quoted), True
        else:
            self._cache.add(kept, now=True)
            call.kept = kept

    def _settle(self, changed: set[str]) -> None:
        self._watch.look_again()
        discarded = []
        for call in self._open:
            if (touched := self._watch.touched(call)) or call.id in changed:
                discarded.append(_cache_id(call))
                call.kept = None
                call.fault = (
                    f"{some(touched) or 'its inputs'} changed during the run. If the run itself "
                    "writes there, have git ignore it or narrow `inputs`"
                )
        # Those of a killed run that this one took up are vouched for along with its own.
        for call in self._calls:
            if call.kept and call.kept.disk_state:
                self._cache.add(call.kept, now=False)
        self._cache.finish(discarded)


def _cache_id(call: Call) -> str:
    return f"board {call.id}"  # No case's id has a space.
