"""Splitting a run over machines that share nothing but the commit."""

import msgspec

from evalgit.evidence.assessment import Assessment, Standing


def share(
    assessment: Assessment,
    cases: list[Standing],
    index: int,
    total: int,
    *,
    afresh: bool,
    carried: bool,
) -> list[Standing]:
    """The cases of shard `index`, counted from 1."""
    pending = cases if afresh else _pending_before_shards(assessment, cases, total)
    if not (afresh or carried):
        pending = [case for case in pending if case.state != "carried"]
    config = assessment.suite.config

    def order(case: Standing) -> tuple[object, ...]:
        # Dealt out dearest first. Private cases come last, since other machines lack them.
        subject = config.subject_of(case.entry.case) if case.entry.case.prompts else None
        cheap = not (subject and subject.agent), config.is_free(case.entry.case)
        return case.entry.private, *cheap, -case.policy.passes, case.id

    mine = {case.id for case in sorted(pending, key=order)[index - 1 :: total]}
    return [case for case in cases if case.id in mine]


def _pending_before_shards(
    assessment: Assessment, cases: list[Standing], total: int
) -> list[Standing]:
    """The split stays the same when a shard is run again, or after another has reported."""
    digest = assessment.code_digest
    earlier = {
        path: report
        for path, report in assessment.reports.items()
        if report.code_digest != digest or not (report.shard or "").endswith(f"/{total}")
    }
    copies = [msgspec.structs.replace(case) for case in cases]
    assessment.weigh(copies, earlier)
    return [case for case in copies if case.problems or not case.is_settled]
