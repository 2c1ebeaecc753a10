"""Where a case stands that is many rows."""

from collections import Counter
from collections.abc import Iterable, Mapping

from evalgit.base.terminal import command
from evalgit.evidence.standing import Standing
from evalgit.evidence.verdict import NOT_BLOCKING, State
from evalgit.suite.entries import Entry

_WORST_FIRST: tuple[State, ...]
_WORST_FIRST = ("unstamped", "failed", "error", "stale", "never_run", "carried", "passed")
_MOST_NAMED = 8


class RowSet:
    """It is one case in the verdict, and is as far from passing as its worst row that counts."""

    def __init__(self, rows: list[Standing]) -> None:
        self.rows = rows
        self.id = rows[0].entry.row_of

    @property
    def entry(self) -> Entry:
        """That of a row, which has the place, tier and labels of the whole."""
        return self.rows[0].entry

    @property
    def state(self) -> State:
        states = {"passed" if row.tolerated else row.state for row in self.rows}
        worst = min(states, key=_WORST_FIRST.index)
        return "stale" if worst == "never_run" and len(states) > 1 else worst

    @property
    def gates(self) -> bool:
        return self.rows[0].gates

    @property
    def blocks(self) -> bool:
        return self.state not in NOT_BLOCKING and self.gates

    @property
    def counts(self) -> dict[str, int]:
        return {"passed": sum(row.state == "passed" for row in self.rows), "total": len(self.rows)}

    @property
    def telling(self) -> Standing:
        """The row to look at first."""
        return min(self.rows, key=_worst_first)

    @property
    def summary(self) -> str:
        passed, total = self.counts.values()
        text = f"{passed:,} of {total:,} rows passed"
        if rate := self.entry.case.min_pass_rate:
            # Rounded down, so that a miss never reads as the rate itself.
            text += f" ({1000 * passed // total / 10:g}%; it needs {100 * rate:g}%)"
        return text

    def reason(self, of_rows: Mapping[str, str]) -> str:
        unproven = [row for row in self.rows if row.state != "passed"]
        causes = Counter(of_rows[row.id] for row in unproven)
        if (
            len(unproven) == len(self.rows)
            and len(causes) == 1
            and self.state not in ("failed", "passed")
        ):
            return next(iter(causes))
        unproven.sort(key=_worst_first)
        lines = [self.summary]
        is_cut = self.state == "failed" and self.entry.may_miss is not None
        if is_cut and (left := sum(row.state in ("stale", "never_run") for row in unproven)):
            unproven = [row for row in unproven if row.state not in ("stale", "never_run")]
            lines[0] += (
                f"; {left:,} did not run. To run them: {command('run', self.id, '--finish')}"
            )
        for row in unproven[:_MOST_NAMED]:
            lines.append(f"{row.state.replace('_', ' ')}: {row.entry.label} ({row.id})")
            lines += (f"  {line}" for line in of_rows[row.id].splitlines())
        if rest := len(unproven[_MOST_NAMED:]):
            lines.append(f"and {rest:,} more; to list them: {command('show', self.id)}")
        return "\n".join(lines)


def _worst_first(row: Standing) -> tuple[bool, bool, int]:
    return row.state == "passed", row.tolerated, _WORST_FIRST.index(row.state)


def tolerate(cases: Iterable[Standing]) -> None:
    """Mark the rows whose misses a rate allows. An error counts as a miss, after the failures."""
    misses: dict[str, list[Standing]] = {}
    for case in cases:
        case.tolerated = False
        if case.entry.may_miss and case.state in ("failed", "error"):
            misses.setdefault(case.entry.row_of, []).append(case)
    for rows in misses.values():
        for some in [row for row in rows if row.state == "failed"], rows:
            if len(some) <= (rows[0].entry.may_miss or 0):
                for row in some:
                    row.tolerated = True


def folded(cases: Iterable[Standing]) -> list[Standing | RowSet]:
    """The cases as they were written: the rows of each become one."""
    whole: list[Standing | RowSet] = []
    sets: dict[str, RowSet] = {}
    for case in cases:
        if not (name := case.entry.row_of):
            whole.append(case)
        elif name in sets:
            sets[name].rows.append(case)
        else:
            sets[name] = RowSet([case])
            whole.append(sets[name])
    return whole
