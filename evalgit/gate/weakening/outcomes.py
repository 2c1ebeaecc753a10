"""Failures that became passes without a change to what is tested.

It starts from the outcome, and asks what differs between the failure and the pass. So it needs no
list of the ways to loosen a case: whatever else the digest covers is a change of terms.
"""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from evalgit.base.terminal import some
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.digests import differing_files
from evalgit.evidence.recorded_inputs import Changes, Comparison, recorded_settings
from evalgit.evidence.reports import Report, Result
from evalgit.evidence.unrecorded import in_history
from evalgit.evidence.verdict import tally_trials
from evalgit.gate.weakening.cases import Rebinding, only_adds_checks, successors
from evalgit.gate.weakening.record import Weakening
from evalgit.suite import layout

_THE_CASE, _REPEATS = "the case", "its repeats"


class _Trial(Struct, frozen=True):
    path: str
    result: Result


class TurnedGreen:
    def __init__(
        self,
        then: Assessment,
        now: Assessment,
        since: Mapping[str, Report],
        local: Mapping[str, Report],
    ) -> None:
        """`since` holds the reports committed after the base; `local`, those of this machine."""
        self._then, self._now, self._since = then, now, since
        self._local = local.keys() - since.keys() - set(then.ledger.paths)
        self._reports = {**local, **since, **_last_word(then)}
        self._comparison = Comparison(now.snapshot.repo)
        self._rebinding = Rebinding(then.suite, now.suite)

    def weakenings(self) -> Iterator[Weakening]:
        became = successors(self._then.suite, self._now.suite)
        passing = {case.id: case for case in self._now.cases if case.state == "passed"}
        for was in self._then.cases:
            if was.id in became and (case := passing.get(became[was.id].case.id)):
                found = [self._judge(was, case, each) for each in self._failures(was, case)]
                if worst := max(filter(None, found), key=lambda each: each.blocks, default=None):
                    yield worst

    @cached_property
    def _trials(self) -> dict[str, list[_Trial]]:
        """By case, oldest first."""
        found: dict[str, list[_Trial]] = {}
        for path in sorted(self._reports, key=os.path.basename):
            for result in self._reports[path].cases if self._reports[path].evidence else ():
                found.setdefault(result.id, []).append(_Trial(path, result))
        return found

    def _of(self, was: Standing, case: Standing) -> list[_Trial]:
        return [trial for name in {was.id, case.id} for trial in self._trials.get(name, ())]

    def _failures(self, was: Standing, case: Standing) -> list[_Trial]:
        """The last failed trial on each content that fails by the base's repeats."""
        failed = {
            trial.result.digest: trial
            for trial in self._of(was, case)
            if trial.result.status == "failed"
            and (was.state != "passed" or trial.path in self._since or trial.path in self._local)
        }
        if not failed:
            return []
        reports = self._reports | self._now.reports | self._now.ledger.overruling()
        tallies = tally_trials(reports, failed)
        return [failed[digest] for digest in tallies if was.policy.failed_batches(tallies[digest])]

    def _judge(self, was: Standing, case: Standing, failure: _Trial) -> Weakening | None:
        changes = self._changes(case, failure)
        terms, content = self._terms(was, case, changes), self._content(was, case, changes)
        is_fixed = content and not self._only_space(failure, content)
        is_foreign = failure.path in self._local and not self._keeps_an_edit(was, case, failure)
        if is_foreign and (
            is_fixed
            or self._was_given_up(was, case, failure)
            or in_history(self._now.snapshot.repo, {failure.path})
        ):
            return None  # It may be from work that was given up, or from another branch.
        if is_fixed and self._was_strengthened(was, case, failure):
            terms -= {_THE_CASE}
        if not is_fixed and self._rebinding.gained(was.entry, case.entry) and changes.added:
            terms.add("its inputs")
        report = f"it failed in {failure.path}"
        if terms and not (is_fixed and self._was_mended(was, case, failure, terms)):
            message = f"{report}, and passes after a change to {some(sorted(terms))}"
            return Weakening(was.id, "loosened", message, needs_reason=was.gates)
        is_new = not self._since.keys().isdisjoint(case.tally.reports.values())
        if content and not is_fixed and is_new and not (changes.case or changes.settings):
            message = f"re-rolled: {report}, and only white space changed, in {some(content)}"
            return Weakening(was.id, "rerolled", message, needs_reason=bool(was.entry.case.redline))
        return None

    def _changes(self, case: Standing, trial: _Trial) -> Changes:
        report = self._reports[trial.path]
        return self._comparison.changes(report, trial.result, case.entry.tested, case.binding.sets)

    def _terms(self, was: Standing, case: Standing, changes: Changes) -> set[str]:
        """How it is tested now, as far as that differs both from a trial and from the base."""
        terms = set()
        if changes.case and was.entry.tested != case.entry.tested:
            terms.add(_THE_CASE)
        moved = {name for name, _ in _settings(was).items() ^ _settings(case).items()}
        terms.update(f"`{name}`" for name in moved.intersection(changes.settings))
        if judging := _judges_own(case).intersection(changes.paths):
            edited = judging.intersection(differing_files(was.binding.sets, case.binding.sets))
            terms.update(f"the judge's {path}" for path in edited)
        if changes.removed and self._rebinding.lost(was.entry, case.entry):
            terms.add("its inputs")
        if was.policy.state(case.tally) != "passed" and case.policy.is_laxer_than(was.policy):
            terms.add(_REPEATS)
        return terms

    def _content(self, was: Standing, case: Standing, changes: Changes) -> list[str]:
        """The tested files that changed, as against those that only left or joined its inputs."""
        aside = _judges_own(case).union(self._rebinding.lost(was.entry, case.entry))
        for path in set(changes.added).intersection(self._rebinding.gained(was.entry, case.entry)):
            if self._then.snapshot.below(path) == self._now.snapshot.below(path):
                aside.add(path)
        return [path for path in changes.paths if path not in aside]

    def _keeps_an_edit(self, was: Standing, case: Standing, failure: _Trial) -> bool:
        """Whether a file that had been edited when it failed is still as it was then."""
        tried, changes = self._changes(was, failure), self._changes(case, failure)
        kept = {*tried.edited, *tried.removed}.difference(
            changes.edited, self._content(was, case, changes)
        )
        return any(self._then.snapshot.below(p) != self._now.snapshot.below(p) for p in kept)

    def _was_given_up(self, was: Standing, case: Standing, failure: _Trial) -> bool:
        """Whether it failed in a try of other terms, of which nothing is left."""
        tried, changes = self._changes(was, failure), self._changes(case, failure)
        if was.state != "passed" or tried.paths or not (tried.case or tried.settings):
            return False
        return (changes.case or not tried.case) and set(tried.settings) <= set(changes.settings)

    def _only_space(self, failure: _Trial, paths: list[str]) -> bool:
        report = self._reports[failure.path]
        return self._comparison.only_space(report, failure.result, self._now.snapshot, paths)

    @staticmethod
    def _was_strengthened(was: Standing, case: Standing, failure: _Trial) -> bool:
        is_of_base = was.entry.tested.startswith(failure.result.tested)
        return is_of_base and only_adds_checks(was.entry.case, case.entry.case)

    def _was_mended(self, was: Standing, case: Standing, failure: _Trial, terms: set[str]) -> bool:
        """Whether it went on to pass on the failure's own terms, before those were changed."""

        def stated(trial: _Trial) -> object:
            return trial.result.tested, recorded_settings(self._reports[trial.path], trial.result)

        later = {
            trial.result.digest: trial
            for trial in self._of(was, case)
            if os.path.basename(trial.path) > os.path.basename(failure.path)
            and stated(trial) == stated(failure)
        }
        return any(
            was.policy.state(tally) == "passed"
            and terms <= self._terms(was, case, self._changes(case, later[digest]))
            for digest, tally in tally_trials(self._reports, later).items()
        )


def _last_word(then: Assessment) -> dict[str, Report]:
    """The reports that fail a case of the base, and the latest of each case that is unproven."""
    paths = {
        path
        for case in then.cases
        if case.state == "failed"
        for path in case.tally.reports.values()
    }
    unproven = {case.id for case in then.cases if case.state not in ("passed", "failed")}
    for path, ids in then.ledger.naming(unproven) if unproven else ():
        if ids & unproven and layout.is_report(path):
            unproven -= ids
            paths.add(path)
    return then.ledger.read(paths)


def _settings(case: Standing) -> dict[str, str]:
    return {name: value for each in case.binding.sets for name, value in each.settings.items()}


def _judges_own(case: Standing) -> set[str]:
    if not case.entry.case.is_judged or not case.binding.sets:
        return set()
    *others, last = case.binding.sets
    is_judge = any(name.startswith("judge.") for name in last.settings)
    return set(last.files).difference(*(each.files for each in others)) if is_judge else set()
