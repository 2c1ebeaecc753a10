"""Where one case, or one row of a case, stands."""

from msgspec import Struct

from evalgit.evidence.binding import Binding
from evalgit.evidence.reports import Carry
from evalgit.evidence.verdict import NOT_BLOCKING, Policy, State, Tally
from evalgit.suite.entries import Entry, Problem

NO_TRIALS = Tally()


class Standing(Struct, gc=False):
    entry: Entry
    binding: Binding
    policy: Policy
    problems: list[Problem]
    tally: Tally = NO_TRIALS
    state: State = "never_run"
    carry: Carry | None = None  # While its state is `carried`,
    carried_in: str = ""  # and the report that holds it.
    tolerated: bool = False  # A row that failed or erred, within what its case's rate allows.

    @property
    def id(self) -> str:
        return self.entry.case.id

    @property
    def gates(self) -> bool:
        # A hand edit to `tier` or `gating` outdates the stamp, so it cannot slip a case out.
        return self.entry.case.is_gating or self.state == "unstamped"

    @property
    def is_settled(self) -> bool:
        """Whether its trials give a pass or a failure, stamped or not."""
        return self.policy.state(self.tally) in ("passed", "failed")

    @property
    def may_be_carried(self) -> bool:
        """Even one failure on the current content beats a carry."""
        return (
            self.state in ("stale", "never_run", "error")
            and not (self.entry.case.redline or self.problems)
            and not self.tally.with_status("failed")
        )

    @property
    def blocks(self) -> bool:
        return self.state not in NOT_BLOCKING and self.gates and not self.tolerated
