"""What a person may want to hear while work goes on. The caller decides where it goes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def notify(text: str) -> None:
    if listener := _listener.get():
        listener(text)


@contextmanager
def notices_to(listener: Callable[[str], None]) -> Iterator[None]:
    """For this thread, and for the lanes of any loop of calls that it runs."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
