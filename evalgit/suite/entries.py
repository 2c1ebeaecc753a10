"""A case as loaded: where it stands, its hashes, and what admission holds against it."""

from msgspec import Struct

from evalgit.suite import layout
from evalgit.suite.schema import Case


class Problem(Struct, frozen=True, array_like=True):
    gate: str  # schema, duplicate, non-vacuous, teeth, refs, inputs, red line or privacy
    message: str


class Entry(Struct, frozen=True, array_like=True, gc=False):
    case: Case
    path: str
    line: int
    stamp: str  # What the stamp should be.
    tested: str  # The hash of what the case asks and checks.
    asked: str
    problems: tuple[Problem, ...]  # Those that show in the case alone.
    row_of: str = ""  # For a row, the id of its case,
    label: str = ""  # and what tells it from the other rows.

    @property
    def written_id(self) -> str:
        return self.row_of or self.case.id

    @property
    def private(self) -> bool:
        return self.path == layout.PRIVATE_SET

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def is_stamped(self) -> bool:
        return self.case.validated_by_4gate == self.stamp


class CaseFile(Struct, frozen=True, array_like=True):
    entries: list[Entry]
    categories: list[str] | None = None
    dimensions: list[str] | None = None
