"""The teeth of a command after a prompt: it must fail where no subject has acted."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from evalgit.base.errors import TrialError
from evalgit.checks.probes import DEFAULT_TIMEOUT, command_fault
from evalgit.evidence.used import Reads
from evalgit.suite.schema import Case

if TYPE_CHECKING:
    from evalgit.running.scene import Scene


class Untouched:
    """Each case is tried once in a run, in a sandbox that no subject gets."""

    def __init__(self) -> None:
        self._found: dict[str, Reads | TrialError] = {}
        self._locks: dict[str, threading.Lock] = {}

    def require_failure(self, case: Case, prepare: Callable[[], "Scene"]) -> Reads:
        """What that failure rests on."""
        with self._locks.setdefault(case.id, threading.Lock()):
            if case.id not in self._found:
                try:
                    self._found[case.id] = _try(case, prepare())
                except TrialError as error:
                    self._found[case.id] = error
        if isinstance(found := self._found[case.id], Reads):
            return found
        again = TrialError(str(found), public=found.public)
        again.quoted = found.quoted
        raise again


def _try(case: Case, scene: "Scene") -> Reads:
    try:
        done = scene.shell(case.probe.command or "", case.scenario_timeout or DEFAULT_TIMEOUT)
        reads = scene.reads()
    except TrialError as error:
        raise error.within("`command`, before the subject acts") from None
    finally:
        scene.sandbox.remove()
    if command_fault(case.probe, done) is None:
        raise TrialError.plain(
            "no teeth: `command` already passes before the subject acts. Break something in "
            "`setup`, or add `stays_passing: true` if it only has to keep passing"
        )
    return reads
