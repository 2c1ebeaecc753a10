"""The verdict as commit messages give it."""

from evalgit.evidence.assessment import Assessment
from evalgit.gate.display import breakdown


def short_verdict(assessment: Assessment) -> str:
    """Such as `green 42/42` or `blocked 3 stale of 42`."""
    gating = sum(row.gates for row in assessment.rows)
    if assessment.green:
        return f"green {gating}/{gating}"
    blocking = [row for row in assessment.rows if row.blocks]
    return f"blocked {breakdown(blocking) or 'none gating'} of {gating}"
