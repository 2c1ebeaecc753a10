"""JSON Schemas for editors, generated from the records that evalgit loads."""

from typing import Any

import msgspec

from evalgit.suite.check_kinds import FIELDS
from evalgit.suite.config import Config
from evalgit.suite.schema import Case, CaseList

# evalgit reads every scalar as text, while an editor types `30` and `no` for itself.
_SCALAR = ["string", "number", "boolean"]


def json_schema(name: str) -> bytes:
    """The schema of a `cases` file or of the `config`."""
    kinds = [CaseList, Case, list[Case]] if name == "cases" else [Config]
    forms, definitions = msgspec.json.schema_components(kinds, ref_template="#/definitions/{name}")
    if name == "cases":
        definitions["CaseList"]["patternProperties"] = {"^x-": {}}
        for key, form in definitions["Case"]["properties"].items():
            if key in FIELDS and FIELDS[key].help:
                form["description"] = FIELDS[key].help
        definitions["Case"]["properties"]["check"]["anyOf"].append(
            {"$ref": "#/definitions/CustomCheck"}
        )
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"evalgit {name}",
        "anyOf": [*forms, {"type": "null"}],
        "definitions": _as_people_write(definitions),
    }
    return msgspec.json.format(msgspec.json.encode(schema), indent=1) + b"\n"


def _as_people_write(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_as_people_write(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {
        key: _as_people_write(value)
        for key, value in schema.items()
        if key != "default" or value is not None
    }
    if schema.get("type") == "string":
        return {**schema, "type": _SCALAR}
    if schema.get("type") == "array" and "$ref" not in schema["items"]:
        return {"anyOf": [schema, schema["items"]]}
    return schema
