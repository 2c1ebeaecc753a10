"""Assertions that need promptfoo's own semantics, as commands that run them when the case runs."""

import json
import os
import re
import shlex
from importlib.resources import files
from typing import Any

from msgspec import Struct

from evalgit.base.files import write_atomically
from evalgit.curation.importing.candidate import Candidate
from evalgit.curation.importing.sources import extension, read_text

FILE = "file://"
FOLDER = "Eval/checks/"

_RUNNERS = {"node": "promptfoo_assert.cjs", "python3": "promptfoo_assert.py"}
_EXTENSIONS = {"node": (".js", ".cjs", ".mjs", ".ts"), "python3": (".py",)}
_NOT_GIVEN = re.compile(r"\b(provider|providerResponse|logProbs|trace|metadata)\b|context\W+test\b")
_SCHEMA_KEYS = {"type", "enum", "required", "description", "title", "default"}


class Setting(Struct):
    """What surrounds the assertions of one test."""

    folder: str = "."  # The config's.
    root: str = "."
    values: dict[str, Any] = {}
    transform: str | None = None
    grader: Any = None
    # What the provider hands to assertions: text, parsed JSON, OpenAI's tool calls, or unknown.
    output: str = "text"
    tools: dict[str, Any] = {}  # The schema of each tool's arguments.

    def path(self, reference: str) -> str:
        return os.path.join(self.folder, reference.removeprefix(FILE))


def is_simple_schema(schema: Any) -> bool:
    """Whether the runner checks all that it says."""
    if not isinstance(schema, dict):
        return False
    rest = dict(schema)
    properties, items = rest.pop("properties", {}), rest.pop("items", None)
    return (
        isinstance(rest.pop("additionalProperties", True), bool)
        and rest.keys() <= _SCHEMA_KEYS
        and isinstance(properties, dict)
        and all(map(is_simple_schema, properties.values()))
        and (items is None or is_simple_schema(items))
    )


def add_command(
    candidate: Candidate, assertion: dict[str, Any], transforms: list[str], setting: Setting
) -> bool:
    """False if no runner would give promptfoo's verdict."""
    program = "python3" if assertion["type"] == "python" else "node"
    if setting.output == "unknown":
        return False
    if program == "python3" and (transforms or setting.output == "tools"):
        return False
    is_code = assertion["type"] in ("python", "javascript")
    codes, paths, texts = [], [], []
    for code in transforms + [assertion["value"]] * is_code:
        text = code
        if code.startswith(FILE):
            name, colon, function = code.removeprefix(FILE).partition(":")
            path = os.path.relpath(os.path.realpath(setting.path(name)), setting.root)
            if extension(path) not in _EXTENSIONS[program] or path.startswith(".."):
                return False
            if not os.path.isfile(setting.path(name)):
                return False
            paths.append(path)
            code, text = f"{FILE}{path}{colon}{function}", read_text(setting.path(name))
        codes.append(code)
        texts.append(text)
    source = "\n".join(texts)
    if "context" in source and _NOT_GIVEN.search(source):
        return False
    if "scenario" in candidate.fields and re.search(r"context\W+prompt", source):
        return False
    values = setting.values if re.search(r"\bvars\b", source) or paths else {}
    if values:
        candidate.fields["vars"] = values
    stated = assertion | ({"value": codes.pop()} if is_code else {})
    extras = {
        "transforms": codes,
        "parse": setting.output == "json",
        "tools": setting.output == "tools",
    }
    stated |= {key: value for key, value in extras.items() if value}
    words = [program, FOLDER + _RUNNERS[program], json.dumps(stated, ensure_ascii=False), *paths]
    candidate.add("check", {"command": shlex.join(words)})
    candidate.runners.add(_RUNNERS[program])
    return True


def copy_runners(root: str, names: set[str]) -> list[str]:
    """The files that were written. One that is there may have been edited, so it stays."""
    new = sorted(name for name in names if not os.path.lexists(os.path.join(root, FOLDER, name)))
    for name in new:
        content = files("evalgit.curation.importing.runners").joinpath(name).read_bytes()
        write_atomically(os.path.join(root, FOLDER, name), content)
    return [FOLDER + name for name in new]
