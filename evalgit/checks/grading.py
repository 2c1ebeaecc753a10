"""Every check of a case, cheapest first. Only a failure ends a trial early."""

import threading
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from evalgit.base.errors import TrialError
from evalgit.checks.keywords import check_keywords
from evalgit.checks.notes import Failure
from evalgit.checks.probes import check_command, check_file
from evalgit.checks.trajectory import check_trajectory
from evalgit.checks.workspace import Checkout, Workspace
from evalgit.evidence.answers import NEGATIVE_EXAMPLE, Answer, Outcome
from evalgit.suite.schema import WORKSPACE_CHECKS, Case

if TYPE_CHECKING:
    from evalgit.checks.recall import Corpus


class Submission(Struct, gc=False):
    """One trial, as the checks see it."""

    case: Case
    answer: Answer | None
    workspace: Workspace
    judge: Callable[[str], str]


class Grader:
    def __init__(self, checkout: Checkout, publish: Callable[[str, str], str]) -> None:
        """`publish` turns a note, and the text that it quotes, into what a terminal may show."""
        self._checkout = checkout
        self._publish = publish
        self._corpora: dict[tuple[str, ...], Corpus] = {}
        self._teeth: dict[str, Outcome] = {}
        self._teeth_locks: dict[str, threading.Lock] = {}
        self._lock = threading.Lock()

    def grade(
        self, submission: Submission, known: Mapping[str, Outcome], *, thorough: bool = False
    ) -> Iterator[Outcome]:
        """The outcome of each check, as it comes. `known` outcomes are not worked out again.

        `thorough` goes on with the workspace checks after a failure, since the workspace will be
        gone when the answer is next graded.
        """
        failed = erred = False
        for name in submission.case.checks:
            if not failed or (thorough and name in WORKSPACE_CHECKS):
                outcome = known.get(name) or self._outcome(name, submission)
                failed = failed or outcome.status == "failed"
                erred = erred or outcome.status == "error"
                yield outcome
        if submission.case.negative_example is not None and not (failed or erred):
            yield known.get(NEGATIVE_EXAMPLE) or self._teeth_once(submission)

    def _teeth_once(self, submission: Submission) -> Outcome:
        name = submission.case.id
        with self._teeth_locks.setdefault(name, threading.Lock()):
            if name not in self._teeth or self._teeth[name].status == "error":
                self._teeth[name] = self._outcome(NEGATIVE_EXAMPLE, submission)
            return self._teeth[name]

    def _outcome(self, name: str, submission: Submission) -> Outcome:
        try:
            return self._check(name, submission) or Outcome("passed", name)
        except Failure as failure:
            notes = self._publish(str(failure), failure.quoted)
            return Outcome("failed", name, notes, failure.rank, failure.verdicts, failure.public)
        except TrialError as error:
            notes = self._publish(str(error), error.quoted)
            return Outcome("error", name, notes, public=error.public)

    def _check(self, name: str, submission: Submission) -> Outcome | None:
        case, answer = submission.case, submission.answer
        if name == "keyword_match" and answer:
            check_keywords(case, answer)
        elif name.startswith("trajectory_") and answer:
            check_trajectory(case, answer)
        elif name == "file_contains":
            check_file(case, submission.workspace)
        elif name in WORKSPACE_CHECKS:
            check_command(case, submission.workspace)
        elif name == "recall_at_k":
            from evalgit.checks.recall import check_recall

            rank = check_recall(case, answer, self._corpus(case.probe.corpus))
            return Outcome("passed", name, f"rank {rank}", rank)
        else:
            return self._judge(name, submission)
        return None

    def _judge(self, name: str, submission: Submission) -> Outcome:
        from evalgit.checks.judged import check_judged, check_negative_example

        case, judge = submission.case, submission.judge
        context = self._checkout.context(case.affected_by or [])
        if name == NEGATIVE_EXAMPLE:
            return Outcome("passed", name, verdicts=check_negative_example(case, context, judge))
        note, verdicts = check_judged(name, case, submission.answer, context, judge)
        return Outcome("passed", name, note, verdicts=verdicts)

    def _corpus(self, patterns: list[str] | None) -> "Corpus | None":
        from evalgit.checks.recall import Corpus

        if not patterns:
            return None
        with self._lock:
            if tuple(patterns) not in self._corpora:
                self._corpora[tuple(patterns)] = Corpus(self._checkout, patterns)
            return self._corpora[tuple(patterns)]
