"""A board's challenges, answers and grades in one snapshot, cut down to what a verdict needs."""

from collections.abc import Iterable, Iterator
from typing import get_args
from urllib.parse import quote, unquote

from msgspec import Struct
from msgspec.structs import replace

from evalgit.evidence.boards.digests import BOARD_RECORDS, question_of
from evalgit.evidence.uses import Kind, Use, Used
from evalgit.git.listing import object_id
from evalgit.git.objects import hash_object
from evalgit.git.snapshot import Snapshot
from evalgit.suite.boards import records as board
from evalgit.suite.loading import BOARD_SETTINGS
from evalgit.suite.stamps import fingerprint

_ANY_NAME = "surrogateescape"


class Mark(Struct, frozen=True, array_like=True, gc=False):
    """One written challenge."""

    id: str
    role: str
    question: str
    target: str  # A hash.
    pair: str | None
    half: str | None
    answered: str | None  # The digest of its answer; empty if the answer has none.
    answer: str  # A hash.
    label: str | None  # Of a grade on that answer, against the current target.
    retargeted: bool  # The dataset holds an older target.
    epochs: int  # How many are answered.
    used: Used

    @property
    def is_deduction(self) -> bool:
        return self.label in board.DEDUCTIONS


class Records(Struct, frozen=True):
    challenges: list[board.Challenge]  # Only the written ones.
    samples: dict[str, board.Sample]
    grades: dict[str, board.Annotation]  # Only those that apply.


def lines_of(used: Iterable[Use]) -> list[str]:
    """As a dataset holds them, such as `file 100644:3fa9… ./app/policy.py`."""
    lines = {
        f"{use.kind} {use.id.replace(' ', ':') or '-'} ./{quote(use.path, errors=_ANY_NAME)}"
        for use in used
    }
    return sorted(lines, key=lambda line: line.split()[::-1])


def uses_from(lines: Iterable[str]) -> Used:
    """A line that cannot be read gives a use that never holds."""
    kinds: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
    uses = []
    for line in lines:
        kind, id, path = [*line.split(" ", 2), "", ""][:3]
        id = id.replace(":", " ").strip("-") if kind in kinds and path else "unreadable"
        path = unquote(path.removeprefix("./"), errors=_ANY_NAME)
        uses.append(Use(path, kinds.get(kind, "file"), id, "read"))
    return tuple(uses)


def read_settings(snapshot: Snapshot, folder: str) -> board.BoardSettings:
    path = f"{folder}/{BOARD_SETTINGS}"
    return snapshot.derive("boards", board.BoardSettings, [path], _parse_settings)[path]


def _parse_settings(path: str, content: bytes) -> board.BoardSettings:
    from evalgit.suite.boards import document  # Late: a hook with a warm cache reads no YAML.

    return document.parse_settings(path, content)


def read_marks(snapshot: Snapshot, folder: str) -> list[Mark]:
    blobs = _blobs(snapshot, folder)
    key = repr([(path.removeprefix(folder), blob) for path, blob in blobs.items()])
    marks: list[Mark] = []

    def derive(_: list[str]) -> Iterator[tuple[str, list[Mark]]]:
        contents = dict(snapshot.read(blobs))
        marks.extend(_marks(_parse(folder, contents)))
        # A file on disk may have changed since git hashed it.
        if all(hash_object("blob", contents[path], blob) == blob for path, blob in blobs.items()):
            yield key, marks

    return snapshot.repo.cache.lookup("board-marks-3", list[Mark], [key], derive).get(key, marks)


def read_records(snapshot: Snapshot, folder: str) -> Records:
    return _parse(folder, dict(snapshot.read(_blobs(snapshot, folder))))


def _blobs(snapshot: Snapshot, folder: str) -> dict[str, str]:
    files = snapshot.below(folder)
    paths = (f"{folder}/{name}" for name in BOARD_RECORDS)
    return {path: object_id(files[path]) for path in paths if path in files}


def _parse(folder: str, contents: dict[str, bytes]) -> Records:
    from evalgit.suite.boards import document

    asked, answered, graded = (f"{folder}/{name}" for name in BOARD_RECORDS)
    challenges = document.parse_challenges(asked, contents[asked]) if asked in contents else []
    dataset = document.parse_dataset(answered, contents[answered]) if answered in contents else []
    notes = document.parse_annotations(graded, contents[graded]) if graded in contents else []
    written = [challenge for challenge in challenges if challenge.written]
    samples = {sample.challenge.id: sample for sample in dataset}
    current = [replace(samples[each.id], challenge=each) for each in written if each.id in samples]
    return Records(written, samples, board.valid_grades(current, notes)[0])


def _marks(records: Records) -> Iterator[Mark]:
    for challenge in records.challenges:
        sample, grade = records.samples.get(challenge.id), records.grades.get(challenge.id)
        yield Mark(
            challenge.id,
            challenge.role,
            question_of(challenge),
            fingerprint(challenge.target)[:16],
            challenge.pair_id,
            challenge.half,
            (sample.digest or "") if sample else None,
            fingerprint(sample and sample.output)[:16],
            grade.label if grade else None,
            sample is not None and sample.challenge.target != challenge.target,
            len(sample.epochs) if sample else 0,
            uses_from(sample.used) if sample else (),
        )
