"""Failures that became passes without a change to what is tested.

It starts from the outcome, and asks what differs between the failure and the pass. So it needs no
list of the ways to loosen a case: whatever else the digest covers is a change of terms.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from evalgit.base.terminal import some
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.check_files import own_files
from evalgit.evidence.digests import differing_files
from evalgit.evidence.named_files import support_patterns
from evalgit.evidence.recorded_inputs import Changes, Comparison, recorded_settings
from evalgit.evidence.reports import Report, Result
from evalgit.evidence.same_content import Content
from evalgit.evidence.unrecorded import in_history
from evalgit.evidence.uses import JUDGES_READ, Used
from evalgit.evidence.verdict import Tally, tally_trials
from evalgit.gate.weakening.cases import Rebinding, only_adds_checks, successors
from evalgit.gate.weakening.record import Weakening
from evalgit.gate.weakening.used_edits import Edits, UsedEdits
from evalgit.suite import layout
from evalgit.suite.fields import Workspace
from evalgit.suite.refs import select_inputs

_THE_CASE, _REPEATS = "the case", "its repeats"


class _Trial(Struct, frozen=True):
    """It stands for some trials of one batch."""

    path: str
    result: Result
    used: Used = ()  # By any of those.

    @property
    def scheme(self) -> int:
        return self.result.scheme or 1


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
        self._rebinding = cache(partial(Rebinding, then.suite, now.suite))  # By digest scheme.
        self._used = UsedEdits(then.snapshot, now.snapshot)

    def weakenings(self) -> Iterator[Weakening]:
        became = successors(self._then.suite, self._now.suite)
        passing = {case.id: case for case in self._now.cases if case.state == "passed"}
        present = {case.id for case in self._now.cases}
        for was in self._then.cases:
            name, label = was.entry.written_id, was.entry.label
            if name not in became:
                continue
            later = became[name].case.id + was.id.removeprefix(name)
            if case := passing.get(later):
                found = [self._judge(was, case, each) for each in self._failures(was, case)]
                if worst := max(filter(None, found), key=lambda each: each.blocks, default=None):
                    message = f"{label}: {worst.message}" if label else worst.message
                    yield replace(worst, id=name, message=message)
            elif label and later not in present and became[name].case.is_live:
                for failure in self._failures(was, was)[-1:]:
                    message = f"{label} failed in {failure.path}, and was dropped or reworded"
                    yield Weakening(name, "loosened", message, needs_reason=was.gates)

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
        """The last batch on each content that fails by the base's repeats."""
        failed = [
            trial
            for trial in self._of(was, case)
            if trial.result.status == "failed"
            and (was.state != "passed" or trial.path in self._since or trial.path in self._local)
        ]
        if not failed:
            return []
        reports = self._reports | self._now.reports | self._now.ledger.overruling()
        # An overrule names today's digest, which the trials of an older scheme do not have.
        old = {each.result.trial: each.result.digest for each in failed if each.scheme == 1}
        overrules = [
            replace(each, digest=old[trial])
            for report in (reports.values() if old else ())
            for each in report.overruled * (report.evidence and report.format > 1)
            for trial in old.keys() & each.trials
        ]
        reports[""] = Report(format=1, overruled=overrules, cases=[])
        found = {}
        for trial, tally in _batches(failed, reports):
            if was.policy.failed_batches(tally):
                # Not what its passes used: an edit there cannot have mended a failure.
                used = _used_by(tally.with_status("failed"))
                found[trial.result.digest, used] = _Trial(trial.path, trial.result, used)
        return list(found.values())

    def _judge(self, was: Standing, case: Standing, failure: _Trial) -> Weakening | None:
        tested = tuple(use for use in failure.used if use.cause != JUDGES_READ)
        changes, edits = (
            self._changes(case, failure),
            self._edits(case, replace(failure, used=tested)),
        )
        terms, bound = self._terms(was, case, failure), self._content(was, case, failure)
        content = sorted({*bound, *edits})
        is_fixed = content and not self._only_space(failure, bound, edits)
        is_foreign = failure.path in self._local and not self._keeps_an_edit(was, case, failure)
        if is_foreign and (
            is_fixed
            or self._was_given_up(was, case, failure)
            or in_history(self._now.snapshot.repo, {failure.path})
        ):
            return None  # It may be from work that was given up, or from another branch.
        if is_fixed and self._was_strengthened(was, case, failure):
            terms -= {_THE_CASE}
        gained = self._rebinding(failure.scheme).gained(was.entry, case.entry)
        if not is_fixed and gained and changes.added:
            terms.add("its inputs")
        report = f"it failed in {failure.path}"
        if terms and not (is_fixed and self._was_mended(was, case, failure, terms)):
            message = f"{report}, and passes after a change to {some(sorted(terms))}"
            return Weakening(was.id, "loosened", message, needs_reason=was.gates)
        if is_fixed or changes.case or changes.settings:
            return None
        # An older pass comes back when an edit is undone, or when it never read the edited file.
        is_new = not self._since.keys().isdisjoint(case.tally.reports.values())
        if content and (is_new or any(map(self._differs_from_base, edits))):
            cause = f"only white space changed, in {some(content)}"
        elif not (content or changes.paths) and self._has_lapsed(case, failure):
            cause = "nothing changed that the failed trials used"
        else:
            return None
        message = f"re-rolled: {report}, and {cause}"
        return Weakening(was.id, "rerolled", message, needs_reason=bool(was.entry.case.redline))

    def _has_lapsed(self, case: Standing, failure: _Trial) -> bool:
        """Whether its batch is stale, as against deleted, which is listed as that."""
        results = (trial.result for trial in self._trials[failure.result.id])
        batch = [result for result in results if result.batch == failure.result.batch]
        return not case.binding.view.holds(_used_by(batch))

    def _changes(self, case: Standing, trial: _Trial) -> Changes:
        report = self._reports[trial.path]
        side = self._now if case.binding.view.snapshot is self._now.snapshot else self._then
        sets = side.as_recorded(case, trial.result).sets
        return self._comparison.changes(report, trial.result, case.entry.tested, sets)

    def _edits(self, case: Standing, trial: _Trial) -> Edits:
        return self._used.since(case.binding.view, trial.path, trial.used)

    def _terms(self, was: Standing, case: Standing, trial: _Trial) -> set[str]:
        """How it is tested now, as far as that differs both from a trial and from the base."""
        terms, changes = set(), self._changes(case, trial)
        if changes.case and was.entry.tested != case.entry.tested:
            terms.add(_THE_CASE)
        moved = {name for name, _ in _settings(was).items() ^ _settings(case).items()}
        terms.update(f"`{name}`" for name in moved.intersection(changes.settings))
        whose = "the judge's" if case.entry.case.is_judged else "the check's"
        if judging := self._grading_files(case).intersection(changes.paths):
            edited = judging.intersection(differing_files(was.binding.sets, case.binding.sets))
            terms.update(f"{whose} {path}" for path in edited)
        staged = filter(self._differs_from_base, self._of_workspace(case, changes))
        terms.update(f"the workspace's {path}" for path in staged)
        judged_by = tuple(use for use in trial.used if use.cause == JUDGES_READ)
        edits = self._edits(case, replace(trial, used=judged_by))
        terms.update(f"{whose} {path}" for path in edits if self._differs_from_base(path))
        if changes.removed and self._rebinding(trial.scheme).lost(was.entry, case.entry):
            terms.add("its inputs")
        if was.policy.state(case.tally) != "passed" and case.policy.is_laxer_than(was.policy):
            terms.add(_REPEATS)
        return terms

    def _content(self, was: Standing, case: Standing, failure: _Trial) -> list[str]:
        """The digest's files that changed, as against those that only left or joined it."""
        changes, rebinding = self._changes(case, failure), self._rebinding(failure.scheme)
        aside = self._grading_files(case).union(rebinding.lost(was.entry, case.entry))
        aside.update(use.path for use in failure.used if use.kind == "file")
        aside.update(self._of_workspace(case, changes))
        for path in set(changes.added).intersection(rebinding.gained(was.entry, case.entry)):
            if not self._differs_from_base(path):
                aside.add(path)
        return [path for path in changes.paths if path not in aside]

    def _grading_files(self, case: Standing) -> set[str]:
        """A check's own file is a term even among the inputs, unless it is the subject's too."""
        written, snapshot = case.entry.case, self._now.snapshot
        own = set(own_files(snapshot, written))
        if own and (subject := self._now.suite.config.subject_of(written)):
            own.difference_update(select_inputs(snapshot, support_patterns(subject)))
        return own | _graders_own(case)

    def _of_workspace(self, case: Standing, changes: Changes) -> list[str]:
        """A workspace's folder sets the task, so it is a term and not what is tested."""
        subject = self._now.suite.config.subject_of(case.entry.case)
        source = case.entry.case.workspace or (subject and subject.workspace)
        if not (isinstance(source, Workspace) and source.folder):
            return []
        folder = f"{os.path.normpath(source.folder)}/"
        return [path for path in changes.paths if path.startswith(folder)]

    def _keeps_an_edit(self, was: Standing, case: Standing, failure: _Trial) -> bool:
        """Whether a file that had been edited when it failed is still as it was then."""
        tried, changes = self._changes(was, failure), self._changes(case, failure)
        kept = {*tried.edited, *tried.removed, *self._edits(was, failure)}.difference(
            changes.edited, self._content(was, case, failure), self._edits(case, failure)
        )
        return any(map(self._differs_from_base, kept))

    def _differs_from_base(self, path: str) -> bool:
        return self._then.snapshot.below(path) != self._now.snapshot.below(path)

    def _was_given_up(self, was: Standing, case: Standing, failure: _Trial) -> bool:
        """Whether it failed in a try of other terms, of which nothing is left."""
        tried, changes = self._changes(was, failure), self._changes(case, failure)
        is_edited = tried.paths or self._edits(was, failure)
        if was.state != "passed" or is_edited or not (tried.case or tried.settings):
            return False
        return (changes.case or not tried.case) and set(tried.settings) <= set(changes.settings)

    def _only_space(self, failure: _Trial, paths: list[str], edits: Edits) -> bool:
        report = self._reports[failure.path]
        known = {path: entry for path, entry in edits.items() if entry is not None}
        return known == edits and self._comparison.only_space(
            report, failure.result, self._now.snapshot, [*paths, *edits], known
        )

    @staticmethod
    def _was_strengthened(was: Standing, case: Standing, failure: _Trial) -> bool:
        is_of_base = was.entry.tested.startswith(failure.result.tested)
        return is_of_base and only_adds_checks(was.entry.case, case.entry.case)

    def _was_mended(self, was: Standing, case: Standing, failure: _Trial, terms: set[str]) -> bool:
        """Whether it went on to pass on the failure's own terms, before those were changed."""

        def stated(trial: _Trial) -> object:
            settings = recorded_settings(self._reports[trial.path], trial.result)
            return trial.scheme, trial.result.tested, settings

        later = [
            trial
            for trial in self._of(was, case)
            if os.path.basename(trial.path) > os.path.basename(failure.path)
            and stated(trial) == stated(failure)
        ]
        failures = self._failures(was, case)
        return any(
            was.policy.state(tally) == "passed"
            and not any(_may_be_alike(each, trial) for each in failures)
            and terms <= self._terms(was, case, trial)
            for trial, tally in _batches(later, self._reports)
        )


def _batches(trials: list[_Trial], reports: Mapping[str, Report]) -> Iterator[tuple[_Trial, Tally]]:
    """The batch of each of these trials, less what was overruled, even if it has lapsed."""
    last = {(trial.result.digest, trial.result.batch): trial for trial in trials}
    tallies = tally_trials(reports, {digest for digest, _ in last})
    for (digest, batch), trial in last.items():
        if digest in tallies and batch in tallies[digest].batches:
            own = Tally()
            for name in tallies[digest].batches[batch]:
                own.add(replace(tallies[digest].trials[name], batch=batch), trial.path)
            yield replace(trial, used=_used_by(own.trials.values())), own


def _used_by(results: Iterable[Result]) -> Used:
    return tuple(sorted({use for result in results for use in result.used}))


def _may_be_alike(one: _Trial, other: _Trial) -> bool:
    """To have read other files is not to have been made on other content."""
    is_apart = Content(one.used).contradicts(Content(other.used))
    return one.result.digest == other.result.digest and not is_apart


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


def _graders_own(case: Standing) -> set[str]:
    """The files that only its judge, embedder and custom checks are bound to."""
    graders: set[str] = set()
    others: set[str] = set()
    for each in case.binding.sets:
        (others if each.id in case.binding.answer_sets else graders).update(each.files)
    return graders - others
