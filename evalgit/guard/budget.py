"""A limit on the work for one call. An agent lets a call through once its hook times out."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from evalgit.guard import messages

_CPU_SECONDS = 3


@contextmanager
def limited() -> Iterator[None]:
    before = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@contextmanager
def paused() -> Iterator[None]:
    """For work that grows with the repository, not with the call."""
    left, _ = signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, left)


def _give_up(*_: object) -> None:
    raise messages.too_deep()
