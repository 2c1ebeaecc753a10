"""Trouble with one part of a call leaves that part unchecked, and never the rest."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalgit.hooks.guard.messages import Denied
from evalgit.terminal import warn


@contextmanager
def contained() -> Iterator[None]:
    try:
        yield
    except (Denied, RecursionError):  # Too deep a call is denied as a whole.
        raise
    except Exception as fault:
        from evalgit.crash import explain

        warn(f"evalgit: the guard did not check a part of this call: {explain(fault)}")
