"""The subjects and the judge of one run, under one cap on calls."""

import threading
from collections.abc import Mapping

from evalgit.base.errors import TrialError, UnavailableError
from evalgit.base.processes import Processes
from evalgit.evidence.answers import Answer
from evalgit.git.snapshot import Snapshot
from evalgit.responders.base import Question, Responds
from evalgit.running.choose import choose
from evalgit.suite.config import Responder


class OverBudget(Exception):
    """The cap allows no more calls. The trial leaves no result, and its case stays unproven."""


class Callers:
    def __init__(
        self,
        responders: Mapping[str, Responder | None],
        snapshot: Snapshot,
        processes: Processes,
        max_calls: int | None = None,
        copy: Snapshot | None = None,
    ) -> None:
        """Subjects read the `copy`, if there is one. The judge never does."""
        self._copy = copy
        self.capped = False
        self._settings = responders
        self._snapshot = snapshot
        self._processes = processes
        self._responders: dict[str, Responds] = {}
        self._unavailable: dict[str, UnavailableError] = {}
        self._cap = max_calls
        self._promised = 0
        self._spent = 0
        self._lock = threading.Lock()

    @property
    def calls_left(self) -> int | None:
        return None if self._cap is None else self._cap - self._spent

    def prepare(self, role: str) -> None:
        try:
            self._responder(role).prepare()
        except UnavailableError as error:
            self._unavailable[role] = error
        except TrialError:
            pass  # The first question meets the same fault, and records it.

    def ask(self, role: str, question: Question) -> Answer:
        """Once a responder proves unavailable, it is not asked again."""
        self.require(role)
        try:
            responder = self._responder(role)
            if self._cap is not None:
                self._spend(role, question)
            return responder.answer(question)
        except TrialError as error:
            if role == "judge":
                error.within("the judge")
            if isinstance(error, UnavailableError):
                first = self._unavailable.setdefault(role, error)
                error.args, error.public, error.quoted = first.args, first.public, first.quoted
            raise

    def require(self, role: str) -> None:
        if role in self._unavailable:
            raise self._unavailable[role].again()

    def promise(self, calls: int) -> bool:
        """Set calls aside for a whole trial, so that the cap is not spent on halves of many."""
        if self._cap is None or not calls:
            return True
        with self._lock:
            fits = self._promised + calls <= self._cap
            self._promised += calls if fits else 0
            self.capped = self.capped or not fits
            return fits

    def release(self, calls: int) -> None:
        with self._lock:
            self._promised -= calls

    def _spend(self, role: str, question: Question) -> None:
        settings = self._settings[role]
        calls = settings.calls_for(len(question.turns)) if settings else 0
        with self._lock:
            if self._spent + calls > (self._cap or 0):
                self.capped = True
                raise OverBudget
            self._spent += calls

    def _responder(self, role: str) -> Responds:
        if role not in self._responders:
            with self._lock:
                if role not in self._responders:
                    settings = self._settings.get(role)
                    copy = None if role == "judge" else self._copy
                    self._responders[role] = choose(
                        settings, role, self._snapshot, self._processes, copy
                    )
        return self._responders[role]
