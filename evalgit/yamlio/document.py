"""Reading YAML: scalars stay text, keys may not repeat, and size and nesting are bounded."""

from collections.abc import Callable
from typing import Any, TypeVar

import yaml
from msgspec import Struct
from yaml import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode
from evalgit.base.limits import MOST_YAML_BYTES, require_small
from evalgit.yamlio.typing_rules import Mistyped, Place, bare_scalar, build

MOST_BYTES = MOST_YAML_BYTES
MOST_DEPTH = 32
_NODE_WEIGHT = 16
_TEXT_TAG = "tag:yaml.org,2002:str"
_TOO_DEEP = f"this is nested deeper than the limit of {MOST_DEPTH} levels"

R = TypeVar("R", bound=Struct)

_HINTS = {
    "mapping values are not allowed": 'Put text that holds ": " in quotes.',
    "while scanning an alias": "Put text that starts with * in quotes.",
    "cannot start any token": "Indent with spaces, and quote text that starts with @, ` or %.",
    "tab character": "Indent with spaces.",
    "unknown escape character": "Use single quotes around text with backslashes.",
    "invalid Unicode character escape": "Type the character itself, not a surrogate pair.",
}


class Document:
    """A parsed file. `data` holds dicts, lists, text, and None for a value left empty."""

    def __init__(self, path: str, content: bytes, *, typed: bool = False) -> None:
        """With `typed`, bare scalars are numbers, booleans and null where JSON has those."""
        require_small(path, len(content), MOST_BYTES)
        self.path, self.content = path, content
        self.text = decode(content, path)
        self._lines: dict[int, int] = {}
        self._anchors: dict[str, Any] = {}
        self._sizes: dict[int, tuple[int, int]] = {}
        self._expanded = 0
        self._is_typed = typed
        self._typed: Document | None = None
        self._tree: yaml.Node | None = None
        self._anchor_names: set[str] = set()
        self._next: Callable[[], Any] = yaml.CBaseLoader(self.text).get_event
        try:
            self.data: Any = self._read_stream()
        except yaml.YAMLError as error:
            raise self._syntax_error(error) from None

    def line_of(self, mapping: object) -> int:
        return self._lines.get(id(mapping), 0) + 1

    def build(self, value: object, kind: type[R], place: Place = ()) -> R:
        """The record that the value at `place` spells."""
        try:
            return build(value, kind)
        except Mistyped as fault:
            raise self.error((*place, *fault.place), fault.describe()) from None

    def typed(self, place: Place) -> Any:
        """The value at `place`, as the JSON that it spells. It costs a second parse."""
        self._typed = self._typed or Document(self.path, self.content, typed=True)
        value = self._typed.data
        for step in place:
            value = value[step]
        return value

    def error(self, place: Place, message: str) -> EvalgitError:
        return EvalgitError(f"{self.path}:{self._locate(place)}: {message}")

    def nodes(self) -> Any:
        """The node tree, whose marks are offsets into `text`. It costs a second parse."""
        # The first document only: an empty one may follow it.
        self._tree = self._tree or next(yaml.compose_all(self.text, yaml.CBaseLoader), None)
        return self._tree

    def _locate(self, place: Place) -> int:
        node = marked = self.nodes()
        for step in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = marked = node.value[step]
            elif isinstance(node, yaml.MappingNode):
                pairs = (pair for pair in node.value if pair[0].value == step)
                marked, node = next(pairs, (marked, None))
        return int(marked.start_mark.line) + 1 if marked else 1

    def _read_stream(self) -> Any:
        self._next()
        if type(self._next()) is not DocumentStartEvent:
            return None
        data = self._read(self._next(), 0)
        self._next()
        while type(event := self._next()) is DocumentStartEvent:
            if self._read(self._next(), 0) is not None:
                raise self._at(event, "a second YAML document starts here; use one `cases:` list")
            self._next()
        return data

    def _read(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self._expand(event, depth)
        if event.tag and not event.tag.startswith("tag:yaml.org,"):
            raise self._at(event, f"YAML reads `{event.tag}` as a tag; put the text in quotes")
        if anchor := event.anchor:
            if anchor in self._anchor_names:
                raise self._at(event, f"the anchor `&{anchor}` is repeated; rename one")
            self._anchor_names.add(anchor)
        if kind is ScalarEvent:
            value = event.value if event.value or event.style else None
            if self._is_typed and value and not (event.style or event.tag == _TEXT_TAG):
                value = bare_scalar(value)
        elif depth >= MOST_DEPTH:
            raise self._at(event, _TOO_DEEP)
        elif kind is SequenceStartEvent:
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._read(item, depth + 1))
        else:
            assert kind is MappingStartEvent
            value = self._read_mapping(depth + 1)
            self._lines[id(value)] = event.start_mark.line
        if anchor:
            self._anchors[anchor] = value
        return value

    def _read_mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        sources: list[dict[str, Any]] = []
        while type(event := self._next()) is not MappingEndEvent:
            key = self._read(event, depth)
            if self._is_typed and type(event) is ScalarEvent:
                key = event.value
            if type(key) is not str:
                raise self._at(event, "a key must be text. Quote a value that starts with { or [")
            if key in mapping:
                raise self._at(event, f"the key `{key}` is repeated; merge the two or remove one")
            value = self._read(self._next(), depth)
            if key != "<<":
                mapping[key] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise self._at(event, "`<<` takes a mapping, such as `<<: *defaults`")
                sources.append(source)
        if not sources:
            return mapping
        return {key: item for source in reversed(sources) for key, item in source.items()} | mapping

    def _expand(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._at(
                event, f"no anchor `&{event.anchor}` comes before; quote text that starts with *"
            )
        value = self._anchors[event.anchor]
        weight, height = self._measure(value)
        if depth + height > MOST_DEPTH:
            raise self._at(event, _TOO_DEEP)
        self._expanded += weight
        if self._expanded > MOST_BYTES:
            raise self._at(event, f"aliases expand past the limit of {MOST_BYTES >> 20} MiB")
        return value

    def _measure(self, value: Any) -> tuple[int, int]:
        """A value's weight, and its levels of nesting."""
        if not isinstance(value, list | dict):
            return _NODE_WEIGHT + len(str(value or "")), 0
        if id(value) not in self._sizes:
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            weights, heights = zip((_NODE_WEIGHT, 0), *map(self._measure, parts), strict=True)
            self._sizes[id(value)] = sum(weights), max(heights) + 1
            # Keeps the value alive, so that no other takes its id.
            self._anchors[f" {id(value)}"] = value
        return self._sizes[id(value)]

    def _at(self, event: Any, message: str) -> EvalgitError:
        return EvalgitError(f"{self.path}:{event.start_mark.line + 1}: {message}")

    def _syntax_error(self, error: yaml.YAMLError) -> EvalgitError:
        if (start := f"\n{self.text}".find("\n<<<<<<<")) >= 0:
            line = self.text.count("\n", 0, start) + 1
            return EvalgitError(f"{self.path}:{line}: conflict markers; finish the merge")
        if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
            return EvalgitError(f"{self.path}: not valid YAML: {str(error).splitlines()[0]}")
        cause = " ".join(filter(None, (error.problem, error.context)))
        if "maximum nesting depth" in cause:  # The scanner, which reads ahead, met it first.
            return EvalgitError(f"{self.path}:{error.problem_mark.line + 1}: {_TOO_DEEP}")
        hint = next((f" {hint}" for words, hint in _HINTS.items() if words in cause), "")
        line = error.problem_mark.line + 1
        if "\n\u00a0" in self.text or ":\u00a0" in self.text:
            hint += " The file has no-break spaces (U+00A0), which YAML does not count as spaces."
        return EvalgitError(f"{self.path}:{line}: not valid YAML: {cause}.{hint}")
