"""A case on its way in, with whatever its source said that it cannot."""

import re
import unicodedata
from hashlib import sha256
from typing import Any

import msgspec

_LABELS = ("title", "category", "dimension", "source", "tags", "notes", "purpose")


class Candidate:
    def __init__(self, where: str) -> None:
        self.where = where
        self.name = ""
        self.fields: dict[str, Any] = {}
        self.lost: list[str] = []

    def add(self, field: str, *values: str) -> None:
        if values:
            self.fields.setdefault(field, []).extend(values)

    def lose(self, what: str, value: object) -> None:
        self.lost.append(f"{what}: {as_text(value)}")

    def identifier(self) -> str:
        """It depends on what is asked and checked, never on the file's name or order."""
        tested = {key: value for key, value in self.fields.items() if key not in _LABELS}
        content = _composed(as_text([sorted(tested.items()), sorted(self.lost)]))
        stem = self.name if re.search(r"[^\W\d]", self.name) else self.fields.get("prompt", "")
        slug = "-".join(re.findall(r"[^\W_]+", _composed(stem[:200]).lower())[:6])[:40]
        return f"{slug.rstrip('-') or 'case'}-{sha256(content.encode()).hexdigest()[:12]}"

    def case(self, identifier: str) -> dict[str, Any]:
        case = {"id": identifier, **self.fields}
        if self.lost:
            lines = [case.get("notes"), "Not imported exactly:", *(f"- {x}" for x in self.lost)]
            case |= {"tier": "draft", "notes": "\n".join(filter(None, lines))}
        return case


def as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
