"""The verdict, as a pure function of trials. It trusts no summary, no order and no clock."""

from collections.abc import Container, Mapping
from typing import Literal

from evalgit.evidence.answers import NEGATIVE_EXAMPLE
from evalgit.evidence.reports import Report, Result

State = Literal["passed", "failed", "error", "stale", "never_run", "unstamped"]

# Where one answer was graded twice, a failure stands and a definite grade replaces an error.
_WEIGHT = {"error": 0, "passed": 1, "failed": 2}


def _weight(result: Result) -> tuple[int, bool]:
    """Of two failures, the one that fails its whole batch stands."""
    return _WEIGHT[result.status], result.evaluator == NEGATIVE_EXAMPLE


class Tally:
    """Every trial of one digest that has not been overruled, each counted once."""

    __slots__ = ("batches", "reports", "trials")

    def __init__(self) -> None:
        self.trials: dict[str, Result] = {}
        self.reports: dict[str, str] = {}
        self.batches: dict[str, set[str]] = {}

    def add(self, result: Result, report: str) -> None:
        known = self.trials.get(result.trial)
        if known is None or _weight(result) >= _weight(known):
            self.trials[result.trial] = result
            self.reports[result.trial] = report
        self.batches.setdefault(result.batch, set()).add(result.trial)

    def counts(self, batch: str) -> tuple[int, int]:
        """The failures in a batch, and its definite results."""
        statuses = [self.trials[trial].status for trial in self.batches[batch]]
        return statuses.count("failed"), len(statuses) - statuses.count("error")

    def with_status(self, status: str) -> list[Result]:
        return [result for result in self.trials.values() if result.status == status]


class Policy:
    __slots__ = ("allowed_failures", "trials")

    def __init__(self, trials: int, min_pass: int, redline: bool) -> None:
        self.trials = trials
        self.allowed_failures = 0 if redline else max(0, trials - min_pass)

    def failed_batches(self, tally: Tally) -> list[str]:
        return [batch for batch in tally.batches if self._has_failed(tally, batch)]

    def state(self, tally: Tally) -> State:
        """`stale` here means too few results; whether the case ever ran is another question."""
        complete = False
        for batch in tally.batches:
            failures, definite = tally.counts(batch)
            if failures and self._has_failed(tally, batch):
                return "failed"
            complete = complete or definite >= self.trials
        if complete:
            return "passed"
        return "error" if tally.with_status("error") else "stale"

    def _has_failed(self, tally: Tally, batch: str) -> bool:
        results = map(tally.trials.__getitem__, tally.batches[batch])
        failed = [result.evaluator for result in results if result.status == "failed"]
        # A judge that passed the wrong answer cannot vouch for the batch's other trials either.
        return len(failed) > self.allowed_failures or NEGATIVE_EXAMPLE in failed

    def open_batch(self, tally: Tally) -> str | None:
        """The batch to complete. One with failures comes first, so that they are never left out."""
        return max(sorted(tally.batches), key=tally.counts, default=None)


def tally_trials(reports: Mapping[str, Report], digests: Container[str]) -> dict[str, Tally]:
    evidence = sorted((path, report) for path, report in reports.items() if report.evidence)
    set_aside = {
        (overrule.digest, trial)
        for _, report in evidence
        for overrule in report.overruled
        for trial in overrule.trials
    }
    tallies: dict[str, Tally] = {}
    for path, report in evidence:
        for result in report.cases:
            if result.digest in digests and (result.digest, result.trial) not in set_aside:
                if result.digest not in tallies:
                    tallies[result.digest] = Tally()
                tallies[result.digest].add(result, path)
    return tallies
