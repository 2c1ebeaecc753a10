"""Calling the code of custom checks."""

from collections.abc import Callable
from typing import Any

import msgspec

from evalgit.base.errors import TrialError, UnavailableError
from evalgit.base.processes import Processes
from evalgit.responders.base import DEFAULT_TIMEOUT, Place
from evalgit.suite.config import Responder
from evalgit.suite.fields import CustomCheck


class OwnChecks:
    def __init__(self, root: str, processes: Processes) -> None:
        self._home = root
        self._processes = processes
        self._functions: dict[object, Callable[[str], str]] = {}
        self._unloadable: dict[object, UnavailableError] = {}

    def call(self, check: CustomCheck, given: dict[str, Any], place: Place | None) -> Any:
        """What a function returned, or how a command finished."""
        root, processes = (place.root, place.processes) if place else (self._home, self._processes)
        argument = msgspec.json.encode(given).decode()
        if check.command:
            return processes.shell(check.command, root, check.timeout or DEFAULT_TIMEOUT, argument)
        if (key := (root, check.python, check.interpreter, check.timeout)) in self._unloadable:
            raise self._unloadable[key].again()
        if key not in self._functions:
            from evalgit.responders.data_function import DataFunction

            code = Responder(
                python=check.python, interpreter=check.interpreter, timeout=check.timeout
            )
            self._functions.setdefault(key, DataFunction(code, root, processes, self._home))
        try:
            return msgspec.json.decode(self._functions[key](argument))
        except UnavailableError as error:
            self._unloadable[key] = error.again()
            raise
        except msgspec.DecodeError as error:
            raise TrialError.quoting("what it returned is not JSON", error) from None
