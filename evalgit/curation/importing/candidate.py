"""A case on its way in, with whatever its source said that it cannot."""

import re
import unicodedata
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

import msgspec

_LABELS = ("title", "category", "dimension", "source", "tags", "notes", "purpose")
_CONTAINS, _MATCHES = "expected_response_contains", "expected_response_matches"


class Candidate:
    def __init__(self, where: str) -> None:
        self.where = where
        self.name = ""
        self.fields: dict[str, Any] = {}
        self.lost: list[str] = []
        self.remarks: list[str] = []  # What was left out with no effect on what is checked.
        self.runners: set[str] = set()  # The programs that its checks need beside them.
        self.subject: dict[str, Any] | None = None  # The one most like what its source tested.
        self._regexes: list[str] = []
        self._replaced: set[str] = set()

    def add(self, field: str, *values: object) -> None:
        if values:
            self.fields.setdefault(field, []).extend(values)

    def sharpen(self, *regexes: str, instead_of: Iterable[str] = ()) -> None:
        """Say more exactly what a keyword meant. The id stays, so earlier imports are known."""
        self._regexes += regexes
        self._replaced.update(instead_of)

    def lose(self, what: str, value: object) -> None:
        self.lost.append(f"{what}: {as_text(value)}")

    def remark(self, what: str, value: object) -> None:
        self.remarks.append(f"left out {what}: {as_text(value)}")

    def limit(self, name: str, most: float) -> None:
        budget = self.fields.setdefault("budget", {})
        budget[name] = min(most, budget.get(name, most))

    def identifier(self) -> str:
        """It depends on what is asked and checked, never on the file's name or order."""
        tested = {key: value for key, value in self.fields.items() if key not in _LABELS}
        content = _composed(as_text([sorted(tested.items()), sorted(self.lost)]))
        stem = self.name if re.search(r"[^\W\d]", self.name) else self.fields.get("prompt", "")
        slug = "-".join(re.findall(r"[^\W_]+", _composed(stem[:200]).lower())[:6])[:40]
        return f"{slug.rstrip('-') or 'case'}-{sha256(content.encode()).hexdigest()[:12]}"

    def case(self, identifier: str) -> dict[str, Any]:
        case = {"id": identifier, **self.fields}
        if self._regexes:
            case[_MATCHES] = [*case.get(_MATCHES, ()), *self._regexes]
        if self._replaced:
            case[_CONTAINS] = [word for word in case[_CONTAINS] if word not in self._replaced]
            if not case[_CONTAINS]:
                del case[_CONTAINS]
        if self.remarks:
            case["notes"] = "\n".join(filter(None, [case.get("notes"), *self.remarks]))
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


def literal(text: str) -> str:
    """Unlike `re.escape`, it leaves spaces readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def absent(pattern: str) -> str:
    return rf"\A(?![\s\S]*(?:{pattern}))"
