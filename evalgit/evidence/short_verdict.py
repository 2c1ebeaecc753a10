"""The verdict as commit messages give it."""

from evalgit.evidence.assessment import Assessment
from evalgit.evidence.display import breakdown


def short_verdict(assessment: Assessment) -> str:
    """Such as `green 42/42` or `blocked 3 stale of 42`."""
    gating = sum(case.gates for case in assessment.cases)
    if assessment.green:
        return f"green {gating}/{gating}"
    return f"blocked {breakdown(assessment.blocking) or 'none gating'} of {gating}"
