"""Work in parallel, which Ctrl-C can end at any moment without losing what has finished."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import copy_context
from typing import TypeVar

from evalgit.base.processes import Processes, Stopped

T = TypeVar("T")

_TICK_SECONDS = 0.02
# Work that outpaces this gains nothing from more lanes, each of which may start an interpreter.
_BRISK_PER_TICK = 5
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def undisturbed() -> AbstractContextManager[None]:
    """Ignore Ctrl-C, here and in the git processes that start meanwhile."""
    return _handling(signal.SIG_IGN)


@contextmanager
def _handling(handler: Callable[[int, object], None] | signal.Handlers) -> Iterator[None]:
    """Signals belong to the main thread. One that is ignored, as under nohup, stays so."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, handler)
        for number in _STOP_SIGNALS
        if on_main_thread
        and (number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN)
    }
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def run_all(
    items: Iterable[T],
    work: Callable[[T], None],
    lanes: int,
    processes: Processes,
    tick: Callable[[int], None],
    prepare: Callable[[], None] = lambda: None,
    slow: bool = False,
) -> bool:
    """Call `work` on each item, and `tick` with the number done. False if a signal ended it.

    Lanes are added once the work proves slow, or from the start if it is known to be `slow`.
    """
    queue = deque(items)
    done: list[None] = []
    faults: list[BaseException] = []
    signals: list[int] = []
    prepared, lane_ended = threading.Event(), threading.Semaphore(0)

    def lane() -> None:
        try:
            if not prepared.is_set():
                prepare()
                prepared.set()
            while queue and not processes.stopping.is_set():
                try:
                    item = queue.popleft()
                except IndexError:
                    break
                work(item)
                done.append(None)
        except Stopped:
            pass
        except BaseException as fault:
            faults.append(fault)
        finally:
            lane_ended.release()

    with _handling(lambda caught, _: signals.append(caught)), ExitStack() as cleanup:
        cleanup.callback(processes.stop)
        if slow:
            prepare()
            prepared.set()
        started = running = max(1, min(lanes, len(queue))) if slow else 1
        for _ in range(started):
            threading.Thread(target=copy_context().run, args=[lane], daemon=True).start()
        while running and not signals and not faults:
            was_prepared = prepared.wait(_TICK_SECONDS)
            before = len(done)
            if lane_ended.acquire(timeout=_TICK_SECONDS if was_prepared else 0):
                running -= 1
            elif was_prepared and len(done) - before < _BRISK_PER_TICK:
                for _ in range(min(lanes - started, len(queue))):
                    threading.Thread(target=copy_context().run, args=[lane], daemon=True).start()
                    started, running = started + 1, running + 1
            tick(len(done))
    if faults:
        raise faults[0]
    return not signals
