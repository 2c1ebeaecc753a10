"""A shell command: the prompt on stdin, the answer on stdout."""

import msgspec

from evalgit.base.errors import TrialError
from evalgit.base.processes import Processes, describe_ending, describe_exit
from evalgit.evidence.answers import Answer
from evalgit.responders.base import DEFAULT_TIMEOUT, Question, converse, to_answer
from evalgit.suite.config import Responder


class Command:
    def __init__(self, settings: Responder, root: str, processes: Processes) -> None:
        self._settings = settings
        self._root = root
        self._processes = processes

    def prepare(self) -> None:
        pass

    def answer(self, question: Question) -> Answer:
        timeout = question.timeout or self._settings.timeout or DEFAULT_TIMEOUT
        return converse(question, lambda prompt: self._ask(prompt, timeout))

    def _ask(self, prompt: str, timeout: float) -> Answer:
        done = self._processes.shell(self._settings.command or "", self._root, timeout, prompt)
        if done.code:
            public = f"the command {describe_ending(done)}"
            fault = TrialError(f"the command {describe_exit(done)}", public=public)
            fault.quoted = done.stderr
            raise fault
        if self._settings.output != "json":
            return Answer(done.stdout)
        try:
            return to_answer(msgspec.json.decode(done.stdout))
        except (msgspec.DecodeError, RecursionError) as error:
            raise TrialError.quoting(
                "with `output: json`, stdout must be one JSON object, so log to stderr", error
            ) from None
