"""Why each case stands where it does."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from evalgit.base.terminal import command, count, excerpt, some
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.changed_uses import Earlier, changed_uses, describe
from evalgit.evidence.local_notes import LocalNotes
from evalgit.evidence.recorded_inputs import Changes, Comparison
from evalgit.evidence.reports import Report, Result
from evalgit.evidence.row_sets import RowSet, folded
from evalgit.suite import layout

# How far back to look for the last pass of a case that now fails.
_REPORTS_SEARCHED = 20


def explain(assessment: Assessment, cases: list[Standing]) -> dict[str, str]:
    """The reason for each case and row that has not passed, by id.

    It may quote an answer, unless it is asked for within `for_publication`.
    """
    changes = changes_since(assessment, [case for case in cases if case.state == "stale"])
    failed = [case for case in cases if case.state == "failed"]
    changes |= changes_since(assessment, failed, passing=True)
    untracked = assessment.snapshot.untracked
    telling = [_telling(case) for case in cases if case.state in ("failed", "error")]
    notes = LocalNotes(assessment.snapshot.repo, telling)
    reasons = {
        case.id: _reason(case, changes.get(case.id), untracked, notes)
        for case in cases
        if case.state != "passed"
    }
    sets = [each for each in folded(cases) if isinstance(each, RowSet) and each.state != "passed"]
    return reasons | {each.id: each.reason(reasons) for each in sets}


def changes_since(
    assessment: Assessment, cases: list[Standing], *, passing: bool = False
) -> dict[str, Changes]:
    """What changed for each case since its latest result, or latest pass, on other inputs."""
    if not cases:
        return {}
    pending = {case.id: case for case in cases}
    looked = dict.fromkeys(pending, 0)
    paths = []
    for path, ids in assessment.ledger.naming(pending):
        if any(looked[name] < (_REPORTS_SEARCHED if passing else 1) for name in ids):
            paths.append(path)
            looked.update((name, looked[name] + 1) for name in ids)
    comparison, earlier = Comparison(assessment.snapshot.repo), Earlier(assessment.snapshot)
    found = {}
    for path, report in assessment.ledger.read(paths).items():
        for name, results in _by_case(report, pending, passing).items():
            case, view = pending[name], pending[name].binding.view
            binding = assessment.as_recorded(case, results[0])
            used = view.lapsed({use for result in results for use in result.used})
            if results[0].digest != binding.digest or used:
                del pending[name]
                then = earlier.view(path, view) if any(u.kind != "file" for u in used) else None
                changes = comparison.changes(report, results[0], case.entry.tested, binding.sets)
                found[name] = replace(changes, used=tuple(changed_uses(view, used, then)))
    return found


def _by_case(report: Report, ids: Container[str], passing: bool) -> dict[str, list[Result]]:
    found: dict[str, list[Result]] = {}
    for result in report.cases:
        if result.id in ids and (result.status == "passed" or not passing):
            found.setdefault(result.id, []).append(result)
    return found


def only_untracked(changes: Changes, untracked: set[str]) -> bool:
    others = changes.case or changes.settings or changes.edited or changes.removed or changes.used
    return bool(changes.added) and not others and untracked.issuperset(changes.added)


def stamp_fault(case: Standing) -> str:
    if case.problems:
        return "; ".join(f"{problem.gate}: {problem.message}" for problem in case.problems)
    if case.entry.case.validated_by_4gate:
        return "it was edited after it was stamped"
    return "it has no stamp yet"


def _reason(case: Standing, changes: Changes | None, untracked: set[str], notes: LocalNotes) -> str:
    if case.state == "unstamped":
        return stamp_fault(case)
    if case.carry:
        return f"its last pass was carried over an edit: {excerpt(case.carry.reason, 400)}"
    if case.state == "never_run":
        return "it has never run"
    if case.state == "failed":
        since = "; ".join(_phrases(case, changes)) if changes else ""
        reason = _failure(case, notes) + (f"\nSince it last passed, {since}" if since else "")
        return reason + _how_to_see_more(case, notes)
    if case.state == "error":
        return notes.of(_telling(case)) + _how_to_see_more(case, notes)
    if batch := case.policy.open_batch(case.tally):
        failures, done = case.tally.counts(batch)
        if failures or case.policy.is_auto:
            return f"its batch is unfinished: {done - failures} of {count(done, 'trial')} passed"
        return f"only {done} of its {count(case.policy.passes, 'trial')} ran"
    phrases = list(_phrases(case, changes)) if changes else []
    if changes and only_untracked(changes, untracked):
        phrases = [f"{some(changes.added)}: untracked, but among its inputs; commit or ignore"]
    phrases += [problem.message for problem in case.problems]
    return "; ".join(phrases) or "its results are for other inputs"


def _telling(case: Standing) -> Result:
    """The trial that explains a failure or an error."""
    if case.state == "error":
        return case.tally.with_status("error")[-1]
    trials = case.tally.batches[min(case.policy.failed_batches(case.tally))]
    return next(each for each in case.tally.with_status("failed") if each.trial in trials)


def _how_to_see_more(case: Standing, notes: LocalNotes) -> str:
    if not notes.is_elsewhere(_telling(case)):
        return ""
    again = command("run") if case.state == "error" else command("run", "--all", case.id)
    return f"\nWhat was said stays on the machine that ran it. To see it here: {again}"


def _failure(case: Standing, notes: LocalNotes) -> str:
    failures, definite = case.tally.counts(min(case.policy.failed_batches(case.tally)))
    result = _telling(case)
    reason = f"{result.evaluator}: {notes.of(result)}"
    if case.policy.trials > 1 and failures > case.policy.allowed_failures:
        allowed = (
            "none may"
            if not case.policy.allowed_failures
            else f"{case.policy.allowed_failures} may"
        )
        reason += f" ({failures} of {count(definite, 'trial')} failed; {allowed})"
    if any(
        case.tally.counts(other)[0] == 0 < case.tally.counts(other)[1]
        for other in case.tally.batches
    ):
        reason += "\nIt also passed on these inputs, but a pass does not wash out a failure"
    return reason


def _phrases(case: Standing, changes: Changes) -> Iterator[str]:
    if changes.case:
        yield f"the case changed in {case.entry.path}"
    if changes.settings:
        yield f"{some(changes.settings)} changed in {layout.CONFIG}"
    if changes.edited:
        yield f"{some(changes.edited)} changed"
    for paths, verb in ((changes.added, "added"), (changes.removed, "removed")):
        if paths:
            yield f"{some(paths)} {'was' if len(paths) == 1 else 'were'} {verb}"
    yield from describe(changes.used)
