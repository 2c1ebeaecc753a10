"""What a change did to the rows of a case, and to the rate that they must meet."""

from collections.abc import Iterator, Mapping

from evalgit.base.terminal import count, some
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.row_sets import RowSet
from evalgit.evidence.verdict import NOT_BLOCKING
from evalgit.gate.weakening.record import Weakening
from evalgit.suite.entries import Entry
from evalgit.suite.loading import Suite
from evalgit.suite.rows import may_miss, row_key, rows_of


def row_changes(was: Entry, now: Entry) -> Iterator[tuple[str, str]]:
    before, after = was.case.min_pass_rate or 1, now.case.min_pass_rate or 1
    if after < before:
        yield "rate_lowered", f"`min_pass_rate` went from {before:g} to {after:g}"
    if not was.rows or (now.problems and not now.rows):  # Rows that cannot be read block anyway.
        return
    later = {row_key(row.case.id): row for row in now.rows or ()}
    pairs = [(row, later.get(row_key(row.case.id))) for row in was.rows]
    if gone := [row.label for row, same in pairs if same is None]:
        if len(later) < len(was.rows):
            yield "check_dropped", f"it lost {count(len(gone), 'row')}: {some(gone)}"
        else:
            yield "check_changed", f"it has other rows in place of {some(gone)}"
    edited = [row.label for row, same in pairs if same and same.tested != row.tested]
    if edited:
        yield "check_changed", f"{count(len(edited), 'row')} changed: {some(edited)}"


def padded(old: Suite, became: Mapping[str, Entry], now: Assessment) -> Iterator[Weakening]:
    """The cases that meet their rate only thanks to new rows."""
    names = {entry.case.id: name for name, entry in became.items()}
    for whole in now.whole_cases:
        if not (isinstance(whole, RowSet) and whole.id in names and whole.state in NOT_BLOCKING):
            continue
        was = old.entries[names[whole.id]]
        keys = {row_key(row.case.id) for row in rows_of(was)}
        misses = sum(row.tolerated and row_key(row.id) in keys for row in whole.rows)
        if was.case.is_live and misses > may_miss(len(keys), whole.entry.case.min_pass_rate):
            message = (
                f"it meets its rate only with new rows: {misses:,} of the "
                f"{len(keys):,} that it had do not pass"
            )
            yield Weakening(was.case.id, "padded", message, needs_reason=was.case.is_gating)
