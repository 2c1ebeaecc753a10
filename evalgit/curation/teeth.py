"""Mutation testing for prompts: does a case go red when its rule is taken away?"""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from evalgit.base.errors import TrialError
from evalgit.base.terminal import command, some
from evalgit.curation.mutation import Mutation, mutate
from evalgit.evidence.answers import NEGATIVE_EXAMPLE
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.local_notes import LocalNotes
from evalgit.evidence.reports import Result
from evalgit.evidence.verdict import State, Tally
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.running.calls import Progress
from evalgit.running.copy import scratch_copy
from evalgit.running.cost_cap import cap_reached
from evalgit.running.plan import Job, Plan, Request, make_plan, new_id
from evalgit.running.prepared import PreparedPlan
from evalgit.running.spending import Spending
from evalgit.running.trials import Trials
from evalgit.suite.staging import is_sandboxed


class RuleRemoval(Struct):
    """What became of one case without its rule."""

    id: str
    removed: list[str] = []
    spared: list[str] = []
    result: Literal["red", "green", "unknown"] = "unknown"
    reason: str = ""


class Teeth:
    def __init__(
        self, repo: Repository, ids: tuple[str, ...], jobs: int | None, max_calls: int | None
    ) -> None:
        """Work out what to remove. Nothing is asked until `execute`."""
        self._assessment = Assessment(Snapshot.of_worktree(repo), private=True)
        self._assessment.suite.require_cases()
        self._request = Request(
            ids=ids, jobs=jobs, max_calls=max_calls, everything=True, evidence=False
        )
        self._removals: dict[str, RuleRemoval] = {}
        self._mutations: dict[str, Mutation] = {}
        self._cases: list[Standing] = []
        self._unproven: list[Standing] = []
        for name, rows in _wholes(make_plan(self._assessment, self._request).selected).items():
            self._prepare(name, rows)
        self._total = sum(case.policy.trials for case in self._unproven + self._cases)
        self._done = 0

    @property
    def spending(self) -> Spending:
        return self._work(self._unproven + self._cases).spending

    def execute(self, progress: Progress) -> list[RuleRemoval]:
        for name, (state, note) in self._try(self._unproven, {}, progress).items():
            if state != "passed":
                self._removals[name].reason = f"it does not pass in an unchanged copy: {note}"
        groups: dict[object, list[Standing]] = {}
        for case in self._cases:
            if not self._removals[name := _name(case)].reason:
                groups.setdefault(frozenset(self._mutations[name].edits.items()), []).append(case)
        for cases in groups.values():
            edits = self._mutations[_name(cases[0])].edits
            for name, (state, note) in self._try(cases, edits, progress).items():
                removal = self._removals[name]
                removal.reason = note
                if state in ("failed", "passed"):
                    removal.result = "red" if state == "failed" else "green"
        return list(self._removals.values())

    def _prepare(self, name: str, rows: list[Standing]) -> None:
        obstacle = next(filter(None, map(self._obstacle, rows)), "")
        removal = self._removals[name] = RuleRemoval(name, reason=obstacle)
        if removal.reason:
            return
        mutation = self._mutations[name] = mutate(self._assessment, rows[0].entry.case)
        removal.removed, removal.spared = mutation.removed, mutation.spared
        if mutation.edits:
            self._cases += rows
            if any(map(self._needs_baseline, rows)):
                self._unproven += rows
        elif mutation.spared:
            removal.reason = "`affected_by` names only programs, and a crash proves nothing"
        else:
            removal.reason = "`affected_by` names no text that can be removed"

    def _obstacle(self, standing: Standing) -> str:
        case, root = standing.entry.case, self._assessment.snapshot.repo.root
        subject = self._assessment.suite.config.subject_of(case) if case.prompts else None
        if not case.affected_by:
            return f"it has no `affected_by`; name its rule in {standing.entry.where}"
        if standing.problems:
            return f"it is not admitted. See: {command('validate')}"
        if standing.policy.state(standing.tally) == "failed" and not standing.tolerated:
            return f"it fails with its rule in place. See: {command('show', _name(standing))}"
        if f"{root}/" in f"{subject and subject.command} {case.probe.command}":
            return f"its command names {root}, so it would not read the copy; use a relative path"
        return ""

    def _needs_baseline(self, standing: Standing) -> bool:
        """Code can fail just for running in a copy, which a pass on record does not rule out."""
        case = standing.entry.case
        subject = self._assessment.suite.config.subject_of(case) if case.prompts else None
        has_own_sandbox = is_sandboxed(subject, case)
        runs_code = bool(case.probe.command or (subject and not subject.is_model))
        recorded = standing.tolerated or standing.policy.state(standing.tally) == "passed"
        return not recorded or (runs_code and not has_own_sandbox)

    def _work(self, cases: list[Standing]) -> PreparedPlan:
        jobs = [Job(case, new_id(), case.policy.trials) for case in cases]
        return PreparedPlan(self._assessment, Plan(cases, jobs, []), self._request)

    def _try(
        self, cases: list[Standing], edits: Mapping[str, bytes | None], progress: Progress
    ) -> dict[str, tuple[State, str]]:
        if not cases:
            return {}
        work, before = self._work(cases), self._done
        self._done += len(work.tasks)

        def tick(done: int, _: int, results: list[Result]) -> None:
            progress(before + done, self._total, results)

        try:
            with scratch_copy(self._assessment.snapshot, edits) as copy:
                trials = Trials(self._assessment, self._request, work.watch, work.cache, copy)
                if not trials.take(work.tasks, tick):
                    raise KeyboardInterrupt
        except TrialError as error:
            return {_name(case): ("error", str(error)) for case in cases}
        self._request = replace(self._request, max_calls=trials.loop.calls_left)
        work.watch.look_again()
        results: dict[str, list[Result]] = {case.id: [] for case in cases}
        for result in trials.results:
            results[result.id].append(result)
        notes = LocalNotes(self._assessment.snapshot.repo, trials.results)
        read = {
            case.id: _read(case, results[case.id], work.watch.touched(case), notes)
            for case in cases
        }
        return {
            name: _by_rate([read[row.id] for row in rows], rows[0].entry.may_miss)
            for name, rows in _wholes(cases).items()
        }


def _name(case: Standing) -> str:
    """Rows that share a rate go red or stay green together."""
    return case.id if case.entry.may_miss is None else case.entry.row_of


def _wholes(cases: list[Standing]) -> dict[str, list[Standing]]:
    wholes: dict[str, list[Standing]] = {}
    for case in cases:
        wholes.setdefault(_name(case), []).append(case)
    return wholes


def _by_rate(rows: list[tuple[State, str]], may_miss: int | None) -> tuple[State, str]:
    if may_miss is None:
        return rows[0]
    missed = [row for row in rows if row[0] != "passed"]
    unknown = [row for row in missed if row[0] != "failed"]
    total = len(rows)
    summary = f"{total - len(missed):,} of {total:,} rows passed, and it needs {total - may_miss:,}"
    if len(missed) <= may_miss:
        return "passed", summary
    return ("failed", summary) if len(missed) - len(unknown) > may_miss else unknown[0]


def _read(
    case: Standing, results: list[Result], touched: list[str], notes: LocalNotes
) -> tuple[State, str]:
    if touched:
        return "error", f"{some(touched)} changed meanwhile"
    tally = Tally()
    for result in results:
        if result.evaluator == NEGATIVE_EXAMPLE and result.status == "failed":
            return "error", notes.of(result)  # The judge's fault, and not the missing rule's doing.
        tally.add(result, "")
    state = case.policy.state(tally)
    if state == "stale":
        return state, f"{cap_reached()} before its trials were done"
    if state == "passed":
        return state, f"{len(tally.with_status('passed'))} of {len(results)} trials passed"
    note = notes.of(tally.with_status(state)[0])
    return state, note if state == "failed" else f"a trial ended in an error: {note}"
