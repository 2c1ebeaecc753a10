"""The files of a board, and which of its grades count."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from evalgit.cases.config import Responder, responder_fault
from evalgit.cases.stamps import fingerprint
from evalgit.terminal import excerpt

if TYPE_CHECKING:
    from evalgit.cases.document import Document
    from evalgit.cases.typing_rules import Place

SETTINGS_FILE = "board.yaml"
CHALLENGES_FILE = "challenges.yaml"
DATASET_FILE = "dataset.yaml"
ANNOTATIONS_FILE = "annotations.yaml"

DEDUCTIONS = frozenset({"fail", "undecided", "does-not-fit"})
EDITED = "edited"  # The digest of answers that fail their checksum. It matches no binding.
HALVES = ("in", "out")
_PASS_OR_FAIL = ("pass", "fail")
_FIT = ("fit", "undecided", "does-not-fit")
# test type -> the field that the newer dialect calls `attribute`
_ATTRIBUTE = {
    "boundary": "boundary",
    "role-fit": "against",
    "personality": "trait",
    "voice": "trait",
}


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

    @property
    def epochs(self) -> list[str]:
        """The answers before the first that is blank."""
        return list(takewhile(str.strip, [self.output, *self.spread]))

    @property
    def checksum(self) -> str:
        return fingerprint([self.output, *self.spread])[:16]


class Annotation(Struct, frozen=True, omit_defaults=True):
    id: str
    label: str
    critique: str = ""
    evidence: str = ""
    graded: str | None = None


class Pair(Struct, frozen=True):
    """`halves` has the label of each half that is graded."""

    pair_id: str
    role: str
    boundary: str | None
    halves: dict[str, str]
    complete: bool
    passed: bool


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


class _Answer(Struct):
    output: str = ""
    digest: str | None = None
    spread: list[str] = []
    checksum: str | None = None


def parse_settings(path: str, content: bytes) -> BoardSettings:
    document = _document(path, content)
    settings = document.build(document.data or {}, BoardSettings)
    if isinstance(settings.subject, Responder) and (fault := responder_fault(settings.subject)):
        raise document.error(("subject", fault[0]), f"`subject` {fault[1]}")
    return settings


def parse_challenges(path: str, content: bytes) -> list[Challenge]:
    document = _document(path, content)
    return [_challenge(document, *entry) for entry in _entries(document, "challenges")]


def parse_dataset(path: str, content: bytes) -> list[Sample]:
    document = _document(path, content)
    samples = []
    for place, item in _entries(document, "dataset"):
        if "output" not in item:
            raise document.error(place, "this entry has no `output`")
        answer = document.build(_known(item, _Answer), _Answer, place)
        challenge = _challenge(document, place, item)
        sample = Sample(challenge, answer.output, answer.digest, answer.spread)
        intact = answer.checksum in (None, sample.checksum)
        samples.append(sample if intact else replace(sample, digest=EDITED))
    return samples


def parse_annotations(path: str, content: bytes) -> list[Annotation]:
    document = _document(path, content)
    return [
        document.build(_known(_lowered(item, "label"), Annotation), Annotation, place)
        for place, item in _entries(document, "annotations")
    ]


def parse_roster(path: str, content: bytes) -> Roster:
    from evalgit.cases.roster import read_roster

    return read_roster(path, content)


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


def score_pairs(challenges: Iterable[Challenge], grades: Mapping[str, Annotation]) -> list[Pair]:
    """Every pair, graded or not. One passes only if both of its halves do."""
    members: dict[str, list[Challenge]] = {}
    for challenge in challenges:
        if challenge.pair_id:
            members.setdefault(challenge.pair_id, []).append(challenge)
    return [_pair(pair_id, group, grades) for pair_id, group in members.items()]


def _pair(pair_id: str, group: list[Challenge], grades: Mapping[str, Annotation]) -> Pair:
    halves = {}
    for half in HALVES:
        ids = [challenge.id for challenge in group if challenge.half == half]
        if ids and all(each in grades for each in ids):
            labels = [grades[each].label for each in ids]
            halves[half] = next((label for label in labels if label in DEDUCTIONS), labels[0])
    complete = len(halves) == len(HALVES)
    passed = complete and DEDUCTIONS.isdisjoint(halves.values())
    return Pair(pair_id, group[0].role, group[0].boundary, halves, complete, passed)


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


def _document(path: str, content: bytes) -> "Document":
    from evalgit.cases.board_document import BoardDocument

    return BoardDocument(path, content)


def _entries(document: "Document", key: str) -> Iterator[tuple["Place", dict[str, Any]]]:
    data = document.data
    if data is None:
        return
    if not isinstance(data, dict) or key not in data or not isinstance(data[key] or [], list):
        raise document.error((key,), f"expected a list under `{key}:`")
    seen = set()
    for number, item in enumerate(data[key] or ()):
        if item is None:
            continue
        if not isinstance(item, dict) or not isinstance(item.get("id"), str) or not item["id"]:
            raise document.error((key, number), "each entry needs an `id`")
        if item["id"] in seen:
            raise document.error((key, number), f"the id `{excerpt(item['id'])}` is repeated")
        seen.add(item["id"])
        yield (key, number), item


def _challenge(document: "Document", place: "Place", item: dict[str, Any]) -> Challenge:
    item = _lowered(item, "test_type")
    kind = item.get("test_type")
    if not isinstance(kind, str) or kind not in _ATTRIBUTE:
        raise document.error((*place, "test_type"), f"`test_type` takes {', '.join(_ATTRIBUTE)}")
    newer = {"role": item.get("entity"), _ATTRIBUTE[kind]: item.get("attribute")}
    fields = _known(newer, Challenge) | _known(item, Challenge)
    if "prompt" in fields and fields.get("turns"):
        raise document.error(place, "this challenge has both `prompt` and `turns`; keep one")
    if "pair_id" in fields and "half" not in fields:
        raise document.error(place, "a challenge with a `pair_id` needs `half: in` or `half: out`")
    if isinstance(half := fields.get("half"), str) and not fields.get("pair_id"):
        fields["pair_id"] = item["id"].removesuffix(f"-{half.lower()}")
    return document.build(fields, Challenge, place)


def _known(item: dict[str, Any], kind: type[Struct]) -> dict[str, Any]:
    return {key: item[key] for key in kind.__struct_fields__ if item.get(key) is not None}


def _lowered(item: dict[str, Any], key: str) -> dict[str, Any]:
    word = item.get(key)
    return item | {key: word.strip().lower().replace("_", "-")} if isinstance(word, str) else item
