"""What an audit can find."""

from msgspec import Struct

from evalgit.base.terminal import printable
from evalgit.suite.entries import Entry

TITLES = {
    "broken_ref": "Refs that no longer resolve",
    "refused": "Cases that admission refuses",
    "at_risk": "Cases whose rule changed after they were written",
    "echo": "Cases that an echo of the prompt would pass",
    "no_negative_example": "Cases with no negative example",
    "flaky": "Flaky cases",
    "near_duplicate": "Near-duplicates",
    "old_draft": "Old drafts",
    "drift": "Taxonomy drift",
    "empty_dimension": "Dimensions with no case",
    "unprotected": "Sections and skills that no case protects",
    "whole_file_only": "Sections and skills that only a whole-file ref covers",
}


class Finding(Struct, frozen=True):
    kind: str  # A key of TITLES.
    name: str  # The case, section, skill or dimension.
    file: str
    line: int
    message: str
    remedy: str
    related: tuple[str, ...] = ()  # The other cases of a group.


def about(
    entry: Entry, kind: str, message: str, remedy: str, related: tuple[str, ...] = ()
) -> Finding:
    file = printable(entry.path)
    return Finding(kind, entry.case.id, file, entry.line, printable(message), remedy, related)
