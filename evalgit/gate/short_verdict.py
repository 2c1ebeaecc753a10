"""The verdict as commit messages give it."""

from evalgit.evidence.assessment import Assessment
from evalgit.gate.display import breakdown


def short_verdict(*suites: Assessment) -> str:
    """Such as `green 42/42`, `green 40/42, 2 carried` or `blocked 3 stale of 42`."""
    rows = [row for suite in suites for row in suite.rows]
    gating = sum(row.gates for row in rows)
    if all(suite.green for suite in suites):
        carried = sum(row.gates and row.state == "carried" for row in rows)
        return f"green {gating - carried}/{gating}" + (f", {carried} carried" if carried else "")
    return f"blocked {breakdown(row for row in rows if row.blocks) or 'none gating'} of {gating}"
