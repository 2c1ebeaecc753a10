"""A Python function, called in long-lived workers under the project's own interpreter."""

import os
from contextlib import suppress

import msgspec
from msgspec import Struct

from evalgit.cases.config import Responder
from evalgit.errors import TrialError, UnavailableError
from evalgit.evidence.answers import Answer
from evalgit.processes import Child, Deadline, Processes, describe_exit
from evalgit.responders import python_worker
from evalgit.responders.base import (
    DEFAULT_TIMEOUT,
    Question,
    converse,
    to_answer,
    usual_interpreter,
)


class _Message(Struct, gc=False):
    value: object = None
    error: str | None = None


_decode = msgspec.json.Decoder(_Message).decode


class PythonFunction:
    """Each worker takes one call at a time, so the function need not be thread-safe."""

    def __init__(
        self, settings: Responder, root: str, processes: Processes, home: str = ""
    ) -> None:
        """`root` is the project at `home`, or a copy of it that lacks the ignored files."""
        self._home = home or root
        self._settings = settings
        self._root = root
        self._processes = processes
        self._idle: list[Child] = []

    def prepare(self) -> None:
        self._idle.append(self._start())

    def answer(self, question: Question) -> Answer:
        timeout = question.timeout or self._settings.timeout or DEFAULT_TIMEOUT
        return converse(question, lambda prompt: self._ask(prompt, timeout))

    def _ask(self, prompt: str, timeout: float) -> Answer:
        worker = None
        with suppress(IndexError):
            worker = self._idle.pop()
        worker = worker or self._start()
        worker.send(python_worker.pack(prompt) + b"\n")
        message = _receive(worker, Deadline(timeout))
        self._idle.append(worker)
        if message.error is not None:
            raise TrialError(f"{self._settings.python} {message.error}")
        return Answer(message.value) if isinstance(message.value, str) else to_answer(message.value)

    def _start(self) -> Child:
        interpreter = self._interpreter()
        worker = self._processes.start(
            [interpreter, python_worker.__file__, self._settings.python or ""], self._root
        )
        # Imports may be slow, and are not what `timeout` measures.
        deadline = Deadline(max(self._settings.timeout or 0, DEFAULT_TIMEOUT))
        try:
            _skip_banner(worker, deadline)
            error = _receive(worker, deadline).error
        except TrialError as failure:
            error = str(failure)
        if error is not None:
            worker.close()
            raise UnavailableError(f"{interpreter} cannot load {self._settings.python}: {error}")
        return worker

    def _interpreter(self) -> str:
        if chosen := self._settings.interpreter:
            path = os.path.expanduser(chosen)
            here, at_home = os.path.join(self._root, path), os.path.join(self._home, path)
            left_behind = os.sep in path and os.path.exists(at_home) and not os.path.exists(here)
            return at_home if left_behind else path
        return usual_interpreter(self._root)


def _skip_banner(worker: Child, deadline: Deadline) -> None:
    """A line of it, taken for a reply, would give each prompt the answer to the one before."""
    while (line := worker.read_line(deadline)) is not None:
        if line.endswith(python_worker.STARTED):
            return


def _receive(worker: Child, deadline: Deadline) -> _Message:
    try:
        line = worker.read_line(deadline)
        if line is None:
            raise TrialError(f"the worker {describe_exit(worker.finish(deadline))}")
        worker.stderr.clear()
        if line.startswith(python_worker.TEXT):
            return _Message(python_worker.unpack(line[1:]))
        return _decode(line)
    except (ValueError, RecursionError) as error:
        worker.close()
        raise TrialError(f"the worker's reply is unreadable: {error}") from None
    except BaseException:
        worker.close()
        raise
