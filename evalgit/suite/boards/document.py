"""Reading the YAML of a board's files, which other tools write too."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from yaml import ScalarEvent

from evalgit.base.terminal import excerpt
from evalgit.suite.boards.records import EDITED, Annotation, BoardSettings, Challenge, Sample
from evalgit.suite.config import Responder, responder_fault
from evalgit.yamlio.document import Document
from evalgit.yamlio.typing_rules import Place

_NULLS = frozenset({"null", "Null", "NULL", "~"})
# test type -> the field that the newer dialect calls `attribute`
_ATTRIBUTE = {
    "boundary": "boundary",
    "role-fit": "against",
    "personality": "trait",
    "voice": "trait",
}


class _Answer(Struct):
    output: str = ""
    digest: str | None = None
    spread: list[str] = []
    used: list[str] = []
    checksum: str | None = None


class BoardDocument(Document):
    """A bare `null` or `~` is a value left empty. In quotes it is text."""

    def entries(self, key: str) -> Iterator[tuple[Place, dict[str, Any]]]:
        data = self.data
        if data is None:
            return
        if not isinstance(data, dict) or key not in data or not isinstance(data[key] or [], list):
            raise self.error((key,), f"expected a list under `{key}:`")
        seen = set()
        for number, item in enumerate(data[key] or ()):
            if item is None:
                continue
            if not isinstance(item, dict) or not isinstance(item.get("id"), str) or not item["id"]:
                raise self.error((key, number), "each entry needs an `id`")
            if item["id"] in seen:
                raise self.error((key, number), f"the id `{excerpt(item['id'])}` is repeated")
            seen.add(item["id"])
            yield (key, number), item

    def challenge(self, place: Place, item: dict[str, Any]) -> Challenge:
        item = _lowered(item, "test_type")
        kind = item.get("test_type")
        if not isinstance(kind, str) or kind not in _ATTRIBUTE:
            raise self.error((*place, "test_type"), f"`test_type` takes {', '.join(_ATTRIBUTE)}")
        newer = {"role": item.get("entity"), _ATTRIBUTE[kind]: item.get("attribute")}
        fields = _known(newer, Challenge) | _known(item, Challenge)
        if "prompt" in fields and fields.get("turns"):
            raise self.error(place, "this challenge has both `prompt` and `turns`; keep one")
        if "pair_id" in fields and "half" not in fields:
            raise self.error(place, "a challenge with a `pair_id` needs `half: in` or `half: out`")
        if isinstance(half := fields.get("half"), str) and not fields.get("pair_id"):
            fields["pair_id"] = item["id"].removesuffix(f"-{half.lower()}")
        return self.build(fields, Challenge, place)

    def _read(self, event: Any, depth: int) -> Any:
        if type(event) is ScalarEvent and not event.style and event.value in _NULLS:
            event.value = ""
        return super()._read(event, depth)


def parse_settings(path: str, content: bytes) -> BoardSettings:
    document = BoardDocument(path, content)
    settings = document.build(document.data or {}, BoardSettings)
    if isinstance(settings.subject, Responder) and (fault := responder_fault(settings.subject)):
        raise document.error(("subject", fault[0]), f"`subject` {fault[1]}")
    return settings


def parse_challenges(path: str, content: bytes) -> list[Challenge]:
    document = BoardDocument(path, content)
    return [document.challenge(*entry) for entry in document.entries("challenges")]


def parse_dataset(path: str, content: bytes) -> list[Sample]:
    document = BoardDocument(path, content)
    samples = []
    for place, item in document.entries("dataset"):
        if "output" not in item:
            raise document.error(place, "this entry has no `output`")
        answer = document.build(_known(item, _Answer), _Answer, place)
        challenge = document.challenge(place, item)
        sample = Sample(challenge, answer.output, answer.digest, answer.spread, answer.used)
        intact = answer.checksum in (None, sample.checksum)
        samples.append(sample if intact else replace(sample, digest=EDITED))
    return samples


def parse_annotations(path: str, content: bytes) -> list[Annotation]:
    document = BoardDocument(path, content)
    return [
        document.build(_known(_lowered(item, "label"), Annotation), Annotation, place)
        for place, item in document.entries("annotations")
    ]


def _known(item: dict[str, Any], kind: type[Struct]) -> dict[str, Any]:
    return {key: item[key] for key in kind.__struct_fields__ if item.get(key) is not None}


def _lowered(item: dict[str, Any], key: str) -> dict[str, Any]:
    word = item.get(key)
    return item | {key: word.strip().lower().replace("_", "-")} if isinstance(word, str) else item
