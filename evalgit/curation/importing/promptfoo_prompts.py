"""promptfoo's prompts, and its variables filled into them."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.candidate import Candidate, as_text
from evalgit.curation.importing.nunjucks import Unrendered, render
from evalgit.curation.importing.promptfoo_code import FILE, Setting
from evalgit.curation.importing.records import field_of
from evalgit.curation.importing.sources import extension, parse_typed, read_text, read_typed

DATA = (".yaml", ".yml", ".json")
_TEXT = (".txt", ".md", ".j2")
_TEXT_VARIABLES = (*_TEXT, ".json", ".csv", ".html", ".xml", ".sql")
_PATH = re.compile(r"file://.*|\S+\.(txt|md|j2|jsonl?|ya?ml|[cm]?js|ts|py)(:[\w.]+)?")
_ROLES = ("system", "user", "assistant")


class Prompt(Struct):
    template: Any  # Text; None if the config has no prompts; else what could not be read.
    config: dict[str, Any] = {}


def prompts_of(item: Any, paths: Callable[[str], list[str]]) -> list[Prompt]:
    config: dict[str, Any] = {}
    if isinstance(item, dict):
        config = item["config"] if isinstance(item.get("config"), dict) else {}
        item = item.get("raw") or item.get("id") or item
    if isinstance(item, str) and re.match(r"(portkey|langfuse|helicone)://|exec:", item):
        return [Prompt({"file": item}, config)]
    if not isinstance(item, str) or not _PATH.fullmatch(item):
        return [Prompt(item, config)]
    kind = extension(item)
    if kind not in (*_TEXT, *DATA, ".jsonl"):
        return [Prompt({"file": item}, config)]
    texts: list[str] = []
    for path in paths(item):
        text = read_text(path)
        if kind in (".yaml", ".yml"):
            with suppress(EvalgitError):  # With template logic, it is YAML only once filled.
                text = as_text(read_typed(path))
        separator = {".txt": r"(?m)^---$", ".jsonl": "\n"}.get(kind)
        texts += re.split(separator, text) if separator else [text]
    return [Prompt(text.strip(), config) for text in texts if text.strip()]


class Filling:
    """One choice of variables, and which of them were used."""

    def __init__(self, candidate: Candidate, values: dict[str, Any], setting: Setting) -> None:
        self.candidate = candidate
        self._used: set[str] = set()
        self._unread: dict[str, str] = {}
        self.setting = replace(setting, values={})
        self._values = self.setting.values
        self._values |= {name: self._read(name, value) for name, value in values.items()}
        self._nested = {
            name for name, value in self._values.items() if re.search(r"\{[{%#]", str(value))
        }

    def _read(self, name: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not value.startswith((FILE, "package:")):
            return value.removesuffix("\n")
        if os.path.isfile(path := self.setting.path(value)):
            if extension(path) in (".yaml", ".yml"):
                return json.dumps(read_typed(path), ensure_ascii=False, separators=(",", ":"))
            if extension(path) in _TEXT_VARIABLES:
                return read_text(path).strip()
        self._unread[name] = value
        return value

    def fill(self, template: Any, depth: int = 0) -> Any:
        if isinstance(template, list):
            return [self.fill(item) for item in template]
        if isinstance(template, dict):
            return {key: self.fill(item) for key, item in template.items()}
        if not isinstance(template, str):
            return template
        try:
            text, names = render(template, self._values)
            # A variable may be a template itself.
            if nested := [name for name in names & self._nested if name not in self._used]:
                if depth or not all(isinstance(self._values[name], str) for name in nested):
                    raise Unrendered
                self._values |= {name: self.fill(self._values[name], 1) for name in nested}
                text, _ = render(template, self._values)
        except Unrendered:
            self._used |= self._values.keys()
            self.candidate.lose("template logic was not run, on the variables", self._values)
            return template
        for name in sorted(names - self._used - self._values.keys()):
            self.candidate.remark("a variable with no value, which is filled in as empty", name)
        self._used |= names
        return text

    def ask(self, prompt: Prompt, prefix: str, suffix: str) -> None:
        if not isinstance(prompt.template, str):
            asked = self._without_template(prompt.template)
        else:
            if isinstance(data := _json(prompt.template), dict | list):
                asked = json.dumps(self.fill(data), ensure_ascii=False, indent=2)
            else:
                asked = self.fill(prompt.template)
            if self._values and not self._used:
                self.candidate.lose("variables that the prompt does not name", self._values)
                self._used |= self._values.keys()
        asked = f"{prefix}{asked}{suffix}" if asked.strip() else ""
        if re.match(r'\s*(\[\s*\{[\s\S]*"role"|- role:)', asked):
            asked = self._chat(asked)
        if asked:
            self.candidate.fields["prompt"] = asked

    def _chat(self, text: str) -> str:
        """The last message. The earlier ones go to the candidate."""
        messages = None
        with suppress(EvalgitError):
            messages = _json(text) or parse_typed(text, "")
        if not (
            isinstance(messages, list)
            and all(map(_is_plain_message, messages))
            and messages[-1]["role"] == "user"
        ):
            self.candidate.lost.append("the prompt is a list of chat messages; it was kept as text")
            return text
        if messages[:-1]:
            self.candidate.fields["scenario"] = {"messages": messages[:-1]}
        return str(messages[-1]["content"])

    def _without_template(self, unread: Any) -> str:
        values = self._values
        self._used |= values.keys()
        if unread is not None:
            self.candidate.lose("a prompt that is not plain text", unread)
        names = [name for name in values if field_of(name) == "prompt"] or list(values)
        if len(values) > 1:
            self.candidate.lose("there is no prompt to put these variables in", values)
        return as_text(values[names[0]]) if names else ""

    def expected(self, assertion: dict[str, Any]) -> Any:
        value = assertion.get("value")
        if isinstance(value, list):
            return [self.expected({"value": item}) for item in value]
        if not isinstance(value, str):
            return value
        if not value.startswith(FILE):
            return self.fill(value)
        if not os.path.isfile(path := self.setting.path(value)):
            return value
        if extension(path) == ".txt":
            return read_text(path).strip()
        return read_typed(path) if extension(path) in DATA else value

    def account_for_unused(self, sent_by_provider: set[str]) -> None:
        is_all_kept = "vars" in self.candidate.fields
        for name, value in self._values.items():
            if name in self._unread and (is_all_kept or name in self._used):
                self.candidate.lose(f"the variable `{name}` was not filled in", value)
            elif name in sent_by_provider:
                self.candidate.lose(f"the provider sends the variable `{name}`", value)
            elif name not in self._used and not is_all_kept:
                self.candidate.remark(f"the unused variable `{name}`", value)


def _json(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _is_plain_message(message: Any) -> bool:
    return (
        isinstance(message, dict)
        and message.keys() == {"role", "content"}
        and message["role"] in _ROLES
        and isinstance(message["content"], str)
    )
