"""A Python function that takes and returns data, in the workers that a subject would have."""

from itertools import count

from evalgit.base.processes import Processes
from evalgit.responders.base import Question
from evalgit.responders.python import PythonFunction
from evalgit.responders.python_worker import ON_DATA
from evalgit.suite.config import Responder


class DataFunction:
    def __init__(self, settings: Responder, root: str, processes: Processes, home: str) -> None:
        own = Responder(
            python=f"{ON_DATA}{settings.python}",
            interpreter=settings.interpreter,
            timeout=settings.timeout,
        )
        self._function = PythonFunction(own, root, processes, home)
        self._calls = count()

    def __call__(self, argument: str) -> str:
        """From JSON to JSON. Calls are numbered, since a repeated one would get a new worker."""
        number = str(next(self._calls))
        return self._function.answer(Question([f"{number}\n{argument}"], case=number)).response
