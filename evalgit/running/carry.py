"""Recording that the last pass of a stale case stands for the current content."""

from msgspec import Struct
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.carries import Batches, batches_of, overlooked
from evalgit.evidence.digests import SCHEME
from evalgit.evidence.last_pass import LastPass, last_passes
from evalgit.evidence.recorded_inputs import Comparison
from evalgit.evidence.reports import Carry, check_seal
from evalgit.evidence.unrecorded import restore_failures
from evalgit.evidence.used import Reads
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.running.plan import Request, narrowed_to, recordable_reason, select
from evalgit.running.record import new_report, write_report
from evalgit.running.run import require_visible
from evalgit.suite import layout


class Carried(Struct):
    after: Assessment
    ids: list[str]
    refused: dict[str, str]  # Why, by id.


class Carrying:
    def __init__(self, repo: Repository, ids: tuple[str, ...], reason: str) -> None:
        """Without `ids`, every stale case that can be carried. Nothing is recorded yet."""
        before = _assess(repo)
        before.suite.require_cases()
        self._reason = recordable_reason(reason, "carry", before.suite.config)
        self._before = before = _assess(repo) if restore_failures(before) else before
        cases = select(before, Request(ids=ids))
        stale = [case for case in cases if case.state == "stale"]
        cases = narrowed_to(cases, "stale") if ids else stale
        found = last_passes(before, cases)
        self._refused = {name: why for name, why in found.items() if isinstance(why, str)}
        if ids and self._refused:
            lines = (f"cannot carry `{name}`: {why}" for name, why in self._refused.items())
            raise EvalgitError("\n".join(lines))
        self._passes = [
            (case, last) for case in cases if isinstance(last := found[case.id], LastPass)
        ]
        for path, report in {last.path: last.report for _, last in self._passes}.items():
            check_seal(path, report)
        self._comparison = Comparison(repo)

    def record(self) -> Carried:
        before = self._before
        digests = {case.binding.digest for case, _ in self._passes}
        batches = batches_of(before.ledger.concerning(digests), digests)
        by_folder: dict[str, list[Carry]] = {}
        for case, last in self._passes:
            folder = layout.PRIVATE_HISTORY if case.entry.private else layout.HISTORY
            carry = self._carry(case, last, batches[case.binding.digest])
            by_folder.setdefault(folder, []).append(carry)
        reports = {}
        for folder, carries in by_folder.items():
            path, report = new_report(folder, Request(trigger="carry"), [])
            reports[path] = replace(report, carried=carries)
        before.weigh(before.cases, before.reports | reports)
        for path, report in reports.items():
            write_report(before, path, report)
        after = _assess(before.snapshot.repo)
        require_visible(after.ledger, list(reports))
        return Carried(after, [case.id for case, _ in self._passes], self._refused)

    def _carry(self, case: Standing, last: LastPass, batches: Batches) -> Carry:
        binding = case.binding
        changes = self._comparison.changes(
            last.report, last.result, case.entry.tested, binding.sets
        )
        used = list(last.used)
        # Then what the pass used does not tell what the case reads now.
        if last.result.scheme != SCHEME or changes.settings or changes.removed:
            used = list(binding.view.resolve(Reads(everything="carried")))
        return Carry(
            id=case.id,
            digest=binding.digest,
            used=binding.view.renewed(used + overlooked(binding.view, used, batches)),
            passed=last.path,
            batch=last.result.batch,
            reason=self._reason,
            scheme=SCHEME,
            tested=case.entry.tested[:12],
            inputs=tuple(inputs.name for inputs in binding.sets),
        )


def _assess(repo: Repository) -> Assessment:
    return Assessment(Snapshot.of_worktree(repo), private=True)
