"""What a board holds, and which of its grades count."""

import posixpath
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Annotated, Literal

from msgspec import Meta, Struct

from evalgit.base.terminal import excerpt
from evalgit.suite.config import Responder
from evalgit.suite.stamps import fingerprint

SETTINGS_FILE = "board.yaml"
CHALLENGES_FILE = "challenges.yaml"
DATASET_FILE = "dataset.yaml"
ANNOTATIONS_FILE = "annotations.yaml"

DEDUCTIONS = frozenset({"fail", "undecided", "does-not-fit"})
EDITED = "edited"  # The digest of answers that fail their checksum. It matches no binding.
HALVES = ("in", "out")
_PASS_OR_FAIL = ("pass", "fail")
_FIT = ("fit", "undecided", "does-not-fit")


class BoardSettings(Struct, frozen=True, omit_defaults=True):
    """`subject` is a name from the config's `subjects`, or a responder; None is its `subject`."""

    roster: str | None = None
    subject: str | Responder | None = None
    system: str | None = None
    epochs: Annotated[int, Meta(ge=1, le=100)] = 5
    gating: Literal["watch", "gate"] = "watch"


class Turn(Struct, frozen=True):
    role: str
    content: str


class Challenge(Struct, frozen=True, omit_defaults=True):
    id: str
    role: str
    test_type: str
    prompt: str | None = None
    turns: list[Turn] | None = None
    target: str | None = None
    boundary: str | None = None
    half: Literal["in", "out"] | None = None
    pair_id: str | None = None
    against: str | None = None
    trait: str | None = None

    @property
    def prompts(self) -> list[str]:
        """The user's turns."""
        said = [turn.content for turn in self.turns or () if turn.role.lower() == "user"]
        return [text for text in said or [self.prompt or ""] if text.strip()]

    @property
    def written(self) -> bool:
        return bool(self.prompts and (self.target or "").strip())

    @property
    def labels(self) -> tuple[str, ...]:
        return _PASS_OR_FAIL if self.test_type in ("boundary", "role-fit") else _FIT

    @property
    def word_cap(self) -> int:
        return 50 if self.labels == _PASS_OR_FAIL else 100


class Sample(Struct, frozen=True):
    """An entry of the dataset: `output` is epoch 1, and `spread` holds the other epochs."""

    challenge: Challenge
    output: str
    digest: str | None = None
    spread: list[str] = []
    used: list[str] = []  # A line for each thing beyond the digest that any epoch depended on.

    @property
    def epochs(self) -> list[str]:
        """The answers before the first that is blank."""
        return list(takewhile(str.strip, [self.output, *self.spread]))

    @property
    def checksum(self) -> str:
        return fingerprint([self.output, *self.spread, *[self.used] * bool(self.used)])[:16]


class Annotation(Struct, frozen=True, omit_defaults=True):
    id: str
    label: str
    critique: str = ""
    evidence: str = ""
    graded: str | None = None


class Boundary(Struct, frozen=True):
    owner: str
    summary: str = ""


class Scope(Struct, frozen=True):
    name: str
    scope: str = ""


class Adjacent(Struct, frozen=True):
    role: str
    reason: str = ""


class Role(Struct, frozen=True):
    """`boundaries` are those that the role defers."""

    display_name: str = ""
    purpose: str = ""
    boundaries: list[str] = []
    scoped_boundaries: list[Scope] = []
    adjacents: list[Adjacent] = []
    personalities: list[str] = []


class Roster(Struct, frozen=True):
    """Once parsed, the two orders name every role and boundary exactly once."""

    role_order: list[str] = []
    boundary_order: list[str] = []
    boundaries: dict[str, Boundary] = {}
    roles: dict[str, Role] = {}


def resolve_path(folder: str, name: str, exists: Callable[[str], bool]) -> str:
    """A path in board.yaml is from the repository's root, or else from the board's folder.

    `folder`, the result and what `exists` is asked are all from the root. A file that is in
    neither place gets its path from the root.
    """
    from_root = posixpath.normpath(name)
    beside = posixpath.normpath(posixpath.join(folder, name))
    return beside if not exists(from_root) and exists(beside) else from_root


def graded_hash(sample: Sample) -> str:
    """What binds a grade to the answer and the target that were graded."""
    return fingerprint([sample.output, sample.challenge.target or ""])[:16]


def quotes(span: str, answer: str) -> bool:
    """Whether a span is in an answer, whatever its letter case and wherever its lines break."""
    return " ".join(span.casefold().split()) in " ".join(answer.casefold().split())


def valid_grades(
    samples: Iterable[Sample], annotations: Iterable[Annotation]
) -> tuple[dict[str, Annotation], dict[str, str]]:
    """By id: the grades that apply, and why each other one does not."""
    answered = {sample.challenge.id: sample for sample in samples}
    grades, refused = {}, {}
    for annotation in annotations:
        if reason := _why_not(annotation, answered.get(annotation.id)):
            refused[annotation.id] = reason
        else:
            grades[annotation.id] = annotation
    return grades, refused


def _why_not(grade: Annotation, sample: Sample | None) -> str | None:
    if sample is None:
        return "the dataset has no answer with this id"
    if grade.graded is None and sample.digest is not None:
        return "the answer was regenerated, and the grade does not say which answer it was for"
    if grade.graded not in (None, graded_hash(sample)):
        return "the answer was regenerated, or its target changed, after it was graded"
    challenge = sample.challenge
    if grade.label not in challenge.labels:
        takes = ", ".join(challenge.labels)
        return f"the label `{excerpt(grade.label)}` is not one for {challenge.test_type}: {takes}"
    if grade.label in DEDUCTIONS and not grade.critique.strip():
        return "a deduction needs a critique"
    if grade.evidence and not quotes(grade.evidence, sample.output):
        return "the quoted span is not in the answer"
    return None
