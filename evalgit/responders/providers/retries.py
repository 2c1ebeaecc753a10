"""Asking again: a bounded number of times, visibly, and no sooner than the server allows."""

import random
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from evalgit.base.errors import TrialError, UnavailableError
from evalgit.base.notices import notify
from evalgit.base.processes import Stopped

T = TypeVar("T")

ATTEMPTS = 5
FAILED_CALLS = 5  # In a row, before the model counts as unavailable.
LONGEST_WAIT = 60.0
_FIRST_WAIT = 0.5
_QUIET_SECONDS = 10.0


class Transient(Exception):
    """A failure that may pass. `general` if, should it last, no other prompt would do better."""

    def __init__(
        self, event: str, detail: str = "", *, general: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(f"{event}: {detail}" if detail else event)
        self.event = event
        self.general = general
        self.wait = wait


class TimedOut(TrialError):
    """Not retried: the server may have done, and billed, the work."""

    def __init__(self, seconds: float) -> None:
        message = f"timed out after {seconds:g} s"
        super().__init__(message, public=message)


class Retries:
    """Shared by the threads that ask one model."""

    def __init__(self, stopping: threading.Event, noun: str = "model") -> None:
        self._noun = noun
        self._stopping = stopping
        self._warned: dict[str, float] = {}
        self._unavailable: UnavailableError | None = None
        self._successes = 0
        self._failed_calls = 0
        self._lock = threading.Lock()

    def call(self, attempt: Callable[[], T]) -> T:
        try:
            return self._repeat(attempt)
        except UnavailableError as error:
            self._unavailable = error.again()
            raise

    def _repeat(self, attempt: Callable[[], T]) -> T:
        failures: list[Transient] = []
        successes = self._successes
        while not self._stopping.is_set():
            if self._unavailable:
                raise self._unavailable.again()
            try:
                result = attempt()
            except Transient as failure:
                failures.append(failure)
            except TimedOut as error:
                self._count_failure(error, successes)
                raise
            else:
                self._successes, self._failed_calls = self._successes + 1, 0
                return result
            try:
                wait = _next_wait(failures)
            except TrialError as error:
                self._count_failure(error, successes)
                raise
            self._announce(failures[-1].event, wait)
            self._stopping.wait(wait)
        raise Stopped

    def _count_failure(self, error: TrialError, successes_before: int) -> None:
        """Raises when it is one too many."""
        if self._successes != successes_before:
            return  # Another prompt got an answer meanwhile, so the fault lies with this one.
        with self._lock:
            self._failed_calls += 1
            if self._failed_calls == FAILED_CALLS:
                notify(
                    f"{FAILED_CALLS} calls in a row have failed, "
                    f"so this {self._noun} is asked no more."
                )
            if self._failed_calls >= FAILED_CALLS:
                # This also stands for each prompt that is never sent.
                cause = f"given up after {FAILED_CALLS} failed calls in a row; the last"
                raise UnavailableError(str(error), public=error.public).within(cause) from None

    def _announce(self, event: str, wait: float) -> None:
        with self._lock:
            if (now := time.monotonic()) >= self._warned.get(event, now):
                self._warned[event] = now + _QUIET_SECONDS
                notify(f"{event}; retrying in {wait:.1f} s (at most {ATTEMPTS} attempts a call)")


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for, if it does so readably."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if (number := float(headers.get(name, ""))) >= 0:
                return number * unit
    with suppress(ValueError, OverflowError):
        # A date that has passed may be a clock that is wrong, so the usual back-off applies.
        date = parsedate_tz(headers.get("retry-after", ""))
        if date and (seconds := mktime_tz(date) - time.time()) > 0:
            return seconds
    return None


def _next_wait(failures: list[Transient]) -> float:
    """Raises when it is time to give up."""
    last = failures[-1]
    if last.wait is not None and last.wait > LONGEST_WAIT:
        asked = f"asked to wait {last.wait:,.0f} s, over the limit of {LONGEST_WAIT:g} s, by"
        kind = UnavailableError if last.general else TrialError
        raise kind(f"{asked} {last}", public=f"{asked} {last.event}")
    if len(failures) == ATTEMPTS:
        # Not the first: a server that dies breaks one connection before it refuses the rest.
        general = all(failure.general for failure in failures[1:])
        kind, after = UnavailableError if general else TrialError, f"after {ATTEMPTS} attempts,"
        raise kind(f"{after} {last}", public=f"{after} {last.event}")
    if last.wait is not None:
        return last.wait
    return _FIRST_WAIT * 2.0 ** (len(failures) - 1) * random.uniform(0.75, 1)
