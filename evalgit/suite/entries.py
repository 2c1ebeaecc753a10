"""A case as loaded: where it stands, its hashes, and what admission holds against it."""

from msgspec import Struct
from msgspec.structs import replace

from evalgit.suite import layout
from evalgit.suite.schema import Case


class Problem(Struct, frozen=True, array_like=True):
    gate: str  # schema, duplicate, non-vacuous, teeth, refs, inputs, red line or privacy
    message: str


class Row(Struct, frozen=True, array_like=True, gc=False):
    case: Case
    tested: str
    asked: str
    label: str


class Table(Struct, frozen=True, array_like=True):
    rows: list[Row]
    problems: list[Problem]


class Entry(Struct, frozen=True, array_like=True, gc=False):
    case: Case
    path: str
    line: int
    stamp: str  # What the stamp should be.
    tested: str  # The hash of what the case asks and checks.
    asked: str
    problems: tuple[Problem, ...]  # Those that show in the case alone.
    row_of: str = ""  # For a row, the id of its case,
    label: str = ""  # what tells it from the other rows,
    may_miss: int | None = None  # and how many of them need not pass, if there is a rate to meet.
    rows: list[Row] | None = None  # Of a dataset, once they are read.

    def holding(self, table: Table) -> "Entry":
        is_retired = self.case.tier == "archived"  # It need only be fit to publish.
        found = (each for each in table.problems if each.gate == "privacy" or not is_retired)
        return replace(self, rows=table.rows, problems=(*self.problems, *found))

    @property
    def written_id(self) -> str:
        return self.row_of or self.case.id

    @property
    def is_dataset_row(self) -> bool:
        return bool(self.row_of) and self.case.skill is None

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
