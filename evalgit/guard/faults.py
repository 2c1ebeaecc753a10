"""Trouble with one part of a call leaves that part unchecked, and never the rest."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalgit.base.terminal import warn
from evalgit.guard.messages import Denied


@contextmanager
def contained() -> Iterator[None]:
    try:
        yield
    except (Denied, RecursionError):  # Too deep a call is denied as a whole.
        raise
    except Exception as fault:
        from evalgit.base.crash import explain

        warn(f"evalgit: the guard did not check a part of this call: {explain(fault)}")
