"""The JSON Schema that a case gives for its answer, and the files that this refers to."""

import posixpath
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from evalgit.base.errors import EvalgitError, TrialError
from evalgit.base.files import decode
from evalgit.base.terminal import excerpt
from evalgit.git.snapshot import Snapshot
from evalgit.suite.answer_rules import HOLD_NAMES, as_json, schema_fault
from evalgit.suite.fields import CaseFields
from evalgit.suite.refs import real_file

# By path, the case's own first. One that is inline has the path "".
Schemas = dict[str, Any]

_HOLD_DATA = ("const", "enum", "default", "examples")


class _Outline(Struct, frozen=True):
    fault: str | None = None
    refs: list[str] = []  # Without their fragments.
    ids: list[str] = []


class SchemaFiles(Struct, frozen=True):
    paths: list[str]
    faults: list[str]


def schema_files(snapshot: Snapshot, case: CaseFields) -> SchemaFiles:
    """Each file is parsed once for its content, so the gate need not load a validator."""
    found = SchemaFiles([], [])
    outlines: dict[str, _Outline] = {}
    if case.schema_path is None:
        try:
            outlines[""] = _outline(as_json(case.expected_json_schema))
        except (msgspec.DecodeError, RecursionError):
            return found  # The case's own gates refuse it.
    waiting = [posixpath.normpath(case.schema_path or ".")] * (not outlines)
    waiting += _local("", outlines.get("", _Outline()))
    for path in waiting:
        if path in found.paths:
            continue
        is_outside = path.startswith(("/", "../")) or "\0" in path or path in (".", "..")
        if is_outside or (real := real_file(snapshot, path)) is None:
            found.faults.append(f"the schema `{excerpt(path)}` is not a file that git would commit")
            continue
        found.paths.append(path)
        outlines[path] = snapshot.derive("answer-schema", _Outline, [real], _outline_of_file)[real]
        if fault := outlines[path].fault:
            found.faults.append(f"the schema {path} {fault}")
        waiting += _local(path, outlines[path])
    ids = {name for outline in outlines.values() for name in outline.ids}
    found.faults.extend(
        f"a schema refers to `{excerpt(ref)}`, which evalgit never fetches; commit a copy"
        for outline in outlines.values()
        for ref in outline.refs
        if _is_remote(ref) and ref not in ids
    )
    return found


def read_schemas(snapshot: Snapshot, case: CaseFields) -> Schemas:
    files = schema_files(snapshot, case)
    if files.faults:
        raise TrialError.plain(files.faults[0])
    schemas = {"": as_json(case.expected_json_schema)} if case.schema_path is None else {}
    for path in files.paths:
        real = real_file(snapshot, path) or path
        schemas[path] = _parse(real, dict(snapshot.read([real]))[real])
    return schemas


def _parse(path: str, content: bytes) -> Any:
    if path.lower().endswith((".yaml", ".yml")):
        from evalgit.yamlio.document import Document

        return Document(path, content, typed=True).data
    return msgspec.json.decode(decode(content, path))


def _outline_of_file(path: str, content: bytes) -> _Outline:
    try:
        schema = _parse(path, content)
        return _Outline(fault) if (fault := schema_fault(schema)) else _outline(schema)
    except (EvalgitError, msgspec.DecodeError, RecursionError) as error:
        return _Outline(f"cannot be read: {error}")


def _outline(schema: Any) -> _Outline:
    parts = list(_subschemas(schema))
    refs, ids = (
        sorted({each[key].partition("#")[0] for each in parts if isinstance(each.get(key), str)})
        for key in ("$ref", "$id")
    )
    return _Outline(None, [ref for ref in refs if ref], ids)


def _subschemas(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _subschemas(item)
    elif isinstance(value, dict):
        yield value
        for key, item in value.items():
            if key in HOLD_NAMES and isinstance(item, dict):
                yield from _subschemas(list(item.values()))
            elif key not in _HOLD_DATA:
                yield from _subschemas(item)


def _local(path: str, outline: _Outline) -> list[str]:
    return [
        posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(ref)))
        for ref in outline.refs
        if not (_is_remote(ref) or ref in outline.ids)
    ]


def _is_remote(ref: str) -> bool:
    return ref.startswith("//") or ":" in ref.partition("/")[0]
