"""What turns texts into vectors. It is asked a JSON list, and answers with one."""

from evalgit.base.processes import Processes
from evalgit.evidence.answers import Answer
from evalgit.responders.base import Question, Responds
from evalgit.responders.command import Command
from evalgit.responders.data_function import DataFunction
from evalgit.suite.config import Responder


def embedder(settings: Responder, root: str, processes: Processes, home: str) -> Responds:
    if settings.command:
        return Command(Responder(settings.command, timeout=settings.timeout), root, processes)
    if settings.python:
        return _Function(settings, root, processes, home)
    from evalgit.responders.providers.embeddings import Embeddings

    return Embeddings(settings, processes.stopping)


class _Function(DataFunction):
    def prepare(self) -> None:
        pass

    def answer(self, question: Question) -> Answer:
        return Answer(self(question.turns[0]))
