"""Every check of a case, cheapest first. Only a failure ends a trial early."""

import threading
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module

from evalgit.base.errors import TrialError
from evalgit.checks.notes import Failure
from evalgit.checks.submission import Submission
from evalgit.evidence.answers import NEGATIVE_EXAMPLE, Outcome

# It raises Failure or TrialError, or passes. It returns an outcome if it has more to say.
Check = Callable[[Submission], Outcome | None]


@cache
def load_check(function: str) -> Check:
    module, _, name = function.partition(":")
    check: Check = getattr(import_module(f"evalgit.checks.{module}"), name)
    return check


class Grader:
    def __init__(self, publish: Callable[[str, str], str]) -> None:
        """`publish` turns a note, and the text that it quotes, into what a terminal may show."""
        self._publish = publish
        self._examples: dict[str, Outcome] = {}
        self._example_locks: dict[str, threading.Lock] = {}

    def grade(
        self, submission: Submission, known: Mapping[str, Outcome], *, thorough: bool = False
    ) -> Iterator[Outcome]:
        """The outcome of each check, as it comes. `known` outcomes are not worked out again.

        `thorough` goes on with the workspace checks after a failure, since the workspace will be
        gone when the answer is next graded.
        """
        failed = erred = False
        for kind in submission.case.kinds:
            if not failed or (thorough and kind.reads == "workspace"):
                name = kind.name(submission.case)
                outcome = known.get(name) or self._outcome(name, kind.function, submission)
                failed = failed or outcome.status == "failed"
                erred = erred or outcome.status == "error"
                yield outcome
        if submission.case.negative_example is not None and not (failed or erred):
            yield known.get(NEGATIVE_EXAMPLE) or self._negative_example_once(submission)

    def _negative_example_once(self, submission: Submission) -> Outcome:
        name = submission.case.id
        with self._example_locks.setdefault(name, threading.Lock()):
            if name not in self._examples or self._examples[name].status == "error":
                function = "negative_example:check_negative_example"
                self._examples[name] = self._outcome(NEGATIVE_EXAMPLE, function, submission)
            return self._examples[name]

    def _outcome(self, name: str, function: str, submission: Submission) -> Outcome:
        try:
            return load_check(function)(submission) or Outcome("passed", name)
        except Failure as failure:
            notes = self._publish(str(failure), failure.quoted)
            return Outcome("failed", name, notes, failure.rank, failure.verdicts, failure.public)
        except TrialError as error:
            notes = self._publish(str(error), error.quoted)
            return Outcome("error", name, notes, public=error.public)
