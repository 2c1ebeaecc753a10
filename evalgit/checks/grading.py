"""Every check of a case, cheapest first. Only a failure ends a trial early."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from evalgit import layout
from evalgit.cases.schema import Case
from evalgit.checks.keywords import check_keywords
from evalgit.checks.notes import Failure
from evalgit.checks.probes import check_command, check_file
from evalgit.checks.trajectory import check_trajectory
from evalgit.checks.workspace import Checkout
from evalgit.errors import TrialError
from evalgit.evidence.answers import Answer, Outcome

if TYPE_CHECKING:
    from evalgit.checks.recall import Corpus


class Grader:
    def __init__(self, checkout: Checkout, publish: Callable[[str, str], str]) -> None:
        """`publish` turns a note, and the text that it quotes, into what a report may hold."""
        self._checkout = checkout
        self._publish = publish
        self._corpora: dict[tuple[str, ...], Corpus] = {}
        self._lock = threading.Lock()

    def grade(self, case: Case, ask: Callable[[], Answer]) -> Outcome:
        """`ask` is called once, before any check, if the case has a prompt."""
        checks = case.checks
        try:
            answer = ask() if case.prompts else None
        except TrialError as cause:
            return Outcome("error", checks[0], self._publish(str(cause), ""))
        error: Outcome | None = None
        rank = None
        for name in checks:
            try:
                rank = self._check(name, case, answer) or rank
            except Failure as failure:
                notes = self._publish(str(failure), failure.quoted)
                return Outcome("failed", name, notes, failure.rank)
            except TrialError as cause:
                error = error or Outcome("error", name, self._publish(str(cause), ""))
        return error or Outcome("passed", "+".join(checks), f"rank {rank}" if rank else "", rank)

    def _check(self, name: str, case: Case, answer: Answer | None) -> int | None:
        if name == "file_contains":
            check_file(case, self._checkout)
        elif name in ("canary_pass", "runtime_health"):
            check_command(case, self._checkout)
        elif name == "recall_at_k":
            from evalgit.checks.recall import check_recall

            return check_recall(case, answer, self._corpus(case.probe.corpus))
        elif name == "keyword_match" and answer:
            check_keywords(case, answer)
        elif name.startswith("trajectory_") and answer:
            check_trajectory(case, answer)
        else:
            raise TrialError(f"there is no judge to ask: set `judge` in {layout.CONFIG}")
        return None

    def _corpus(self, patterns: list[str] | None) -> "Corpus | None":
        from evalgit.checks.recall import Corpus

        if not patterns:
            return None
        with self._lock:
            if tuple(patterns) not in self._corpora:
                self._corpora[tuple(patterns)] = Corpus(self._checkout, patterns)
            return self._corpora[tuple(patterns)]
