"""Changing fields of cases in a file, and no other byte of it."""

import codecs
import io
import re
from collections.abc import Mapping
from typing import Any

import yaml

from evalgit.base.errors import EvalgitError
from evalgit.suite.parsing import split
from evalgit.yamlio.document import Document
from evalgit.yamlio.typing_rules import Place

_Splice = tuple[int, int, str]


def set_fields(path: str, content: bytes, changes: Mapping[str, Mapping[str, str]]) -> bytes:
    """The file with these text fields set, by case id. The result is parsed again to be sure."""
    document = Document(path, content)
    text, items = document.text, split(document)[1]
    splices: list[_Splice] = []
    expected = []
    for place, item in items:
        fields = changes.get(item["id"], {})
        expected.append({**item, **fields})
        if fields:
            splices += _splices(text, _node_at(document, place), fields)
    edited = spliced(content, text, splices)
    del document, items
    verify(path, edited, expected)
    return edited


def spliced(content: bytes, text: str, splices: list[_Splice]) -> bytes:
    pieces, position = [], 0
    for start, end, replacement in sorted(splices):
        pieces += [text[position:start], replacement]
        position = end
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return bom + "".join([*pieces, text[position:]]).encode()


def inherits(path: str, content: bytes, key: str) -> set[str]:
    """The cases that have no `key` of their own, and so could merge (`<<`) another case's."""
    if b"<<" not in content:
        return set()
    document = Document(path, content)
    heirs = set()
    for place, item in split(document)[1]:
        own = _pairs(_node_at(document, place))
        if "<<" in own and key not in own:
            heirs.add(item["id"])
    return heirs


def _node_at(document: Document, place: Place) -> Any:
    node = document.nodes()
    for step in place:
        node = node.value[step] if isinstance(step, int) else _pairs(node)[step][1]
    return node


def _pairs(node: Any) -> dict[str, tuple[Any, Any]]:
    return {key.value: (key, value) for key, value in node.value}


def _splices(text: str, node: Any, fields: Mapping[str, str]) -> list[_Splice]:
    pairs = _pairs(node)
    splices = []
    for key, value in fields.items():
        if key in pairs:
            splices.append(_replace(text, *pairs[key], _scalar(value)))
    if new := [f"{key}: {_scalar(value)}" for key, value in fields.items() if key not in pairs]:
        splices.append(_insert(text, node, pairs, new))
    return splices


def _replace(text: str, key: Any, value: Any, scalar: str) -> _Splice:
    start, end = value.start_mark.index, value.end_mark.index
    if start < key.end_mark.index:  # An alias: its marks are those of the anchor.
        alias = re.compile(r"\*[\w-]+").search(text, key.end_mark.index)
        assert alias
        return alias.start(), alias.end(), scalar
    if start == end:
        has_colon = ":" in text[key.end_mark.index : start]
        return start, end, f" {scalar}" if has_colon else f": {scalar}"
    return start, start + len(text[start:end].rstrip()), scalar


def _insert(text: str, node: Any, pairs: dict[str, tuple[Any, Any]], lines: list[str]) -> _Splice:
    key, value = pairs.get("id") or node.value[0]
    on_one_line = (
        isinstance(value, yaml.ScalarNode)
        and value.end_mark.line == key.start_mark.line
        and value.start_mark.index > key.start_mark.index
    )
    if node.flow_style:
        at = value.end_mark.index if on_one_line else key.start_mark.index
        inline = ", ".join(lines)
        return at, at, f", {inline}" if on_one_line else f"{inline}, "
    line_end = re.compile(r"\r\n|\r|\n").search
    ending = line_end(text, key.start_mark.index)
    newline = found[0] if (found := ending or line_end(text)) else "\n"
    new_line = newline + " " * node.value[0][0].start_mark.column
    if on_one_line:
        at = ending.start() if ending else len(text)
        return at, at, "".join(new_line + line for line in lines)
    at = node.value[0][0].start_mark.index
    return at, at, "".join(line + new_line for line in lines)


def _scalar(value: str) -> str:
    if value.isascii() and value.isalnum():
        return f'"{value}"'  # Every stamp comes this way; the dumper would cost 0.2 ms for each.
    from ruamel.yaml import YAML
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    writer, stream = YAML(), io.StringIO()
    writer.width = 1 << 30
    writer.dump(DoubleQuotedScalarString(value), stream)
    return stream.getvalue().splitlines()[0]


def holds(path: str, content: bytes, expected: list[dict[str, Any]]) -> bool:
    try:
        return [item for _, item in split(Document(path, content))[1]] == expected
    except EvalgitError:
        return False


def verify(path: str, edited: bytes, expected: list[dict[str, Any]]) -> None:
    if not holds(path, edited, expected):
        raise EvalgitError(
            f"{path}: this edit would change more than was meant, so the file is left as it is. "
            "Write out the cases that share an anchor, and try again."
        )
