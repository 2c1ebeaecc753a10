"""The tests of a promptfoo config: one case for each test, prompt and choice of variables."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.candidate import Candidate, as_list, as_text
from evalgit.curation.importing.promptfoo_checks import assertion_of_cell, carry
from evalgit.curation.importing.records import field_of
from evalgit.curation.importing.sources import extension, json_lines, mapping, read_data, read_text
from evalgit.curation.importing.spreadsheet import names_a_prompt, read_rows

MOST_COMBINATIONS = 1000

_FILE = "file://"
_TEXT = (".txt", ".md", ".j2")
_DATA = (".yaml", ".yml", ".json")
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_CARRIED = ("vars", "assert", "options", "description", "metadata")

Test = dict[str, Any]


def test_of_row(row: dict[str, str]) -> Test:
    test: Test = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for name, cell in row.items():
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif not cell.strip():
            continue
        elif name.startswith("__expected"):
            test["assert"].append(assertion_of_cell(cell.strip()))
        elif name in ("__prefix", "__suffix"):
            test["options"][name[2:]] = cell
        elif name.startswith("__metadata:"):
            test["metadata"][name.partition(":")[2]] = cell
        elif name != "__metric":
            test[name[2:]] = cell
    return test


class Promptfoo:
    def __init__(self, path: str, config: dict[str, Any]) -> None:
        self.path = path
        self.config = config
        default = config.get("defaultTest")
        if isinstance(default, str):
            default = read_data(self._path(default))
        self.default = mapping(default, f"{path}, defaultTest")
        self.prompts = [text for item in as_list(config.get("prompts")) for text in self._ask(item)]

    def read(self) -> Iterator[Candidate]:
        tests = as_list(self.config.get("tests")) or [{}] * bool(self.default)
        for number, item in enumerate(tests, 1):
            for where, test in self._tests(item, f"{self.path}, test {number}"):
                yield from self.candidates(mapping(test, where), where)
        for number, scenario in enumerate(as_list(self.config.get("scenarios")), 1):
            candidate = Candidate(f"{self.path}, scenario {number}")
            candidate.lose("a scenario", scenario)
            yield candidate

    def candidates(self, test: Test, where: str) -> Iterator[Candidate]:
        variables = self._variables(self.default, where) | self._variables(test, where)
        choices = [as_list(value) or [""] for value in variables.values()]
        if prod(map(len, choices)) > MOST_COMBINATIONS:
            raise EvalgitError(f"{where}: `vars` make over {MOST_COMBINATIONS:,} combinations")
        for prompt, values in product(self.prompts or [None], product(*choices)):
            yield self._candidate(test, where, prompt, dict(zip(variables, values, strict=True)))

    def _candidate(self, test: Test, where: str, prompt: Any, values: dict[str, Any]) -> Candidate:
        candidate = Candidate(where)
        options = mapping(self.default.get("options"), where) | mapping(test.get("options"), where)
        prefix, suffix = (as_text(options.pop(key, None) or "") for key in ("prefix", "suffix"))
        asked = self._prompt(candidate, prompt, values)
        if asked.strip():
            candidate.fields["prompt"] = f"{prefix}{asked}{suffix}"
        for item in as_list(self.default.get("assert")) + as_list(test.get("assert")):
            assertion = mapping(item, f"{where}, assert")
            value = self._fill(candidate, assertion.get("value"), values)
            carry(candidate, assertion | {"value": value})
        if title := test.get("description"):
            candidate.fields["title"] = as_text(title)
        for key, value in mapping(test.get("metadata"), where).items():
            candidate.add("tags", f"{key}:{as_text(value)}")
        settings = {key: item for key, item in (self.default | test).items() if key not in _CARRIED}
        settings |= options | {"extensions": self.config.get("extensions")}
        for key, value in settings.items():
            if value:
                candidate.lose(f"the setting `{key}`", value)
        return candidate

    def _prompt(self, candidate: Candidate, prompt: Any, values: dict[str, Any]) -> str:
        if isinstance(prompt, str):
            asked = as_text(self._fill(candidate, prompt, values))
            if re.match(r"\s*(\[\s*\{|- role:)", prompt):
                candidate.lost.append("the prompt is a list of chat messages; it was kept as text")
            if values and "{{" not in prompt:
                candidate.lose("variables that the prompt does not name", values)
            return asked
        if prompt is not None:
            candidate.lose("a prompt that is not plain text", prompt)
        names = [name for name in values if field_of(name) == "prompt"] or list(values)
        if len(values) > 1:
            candidate.lose("there is no prompt to put these variables in", values)
        return as_text(values[names[0]]) if names else ""

    def _fill(self, candidate: Candidate, template: Any, values: dict[str, Any]) -> Any:
        if isinstance(template, list):
            return [self._fill(candidate, item, values) for item in template]
        if not isinstance(template, str):
            return template

        def value_of(found: re.Match[str]) -> str:
            value = values.get(found[1])
            if isinstance(value, str) and value.startswith(_FILE) and extension(value) in _TEXT:
                return read_text(self._path(value)).strip()
            if isinstance(value, str) and not re.search(r"^(file://|package:)|\{\{", value):
                return value
            candidate.lose(f"the variable `{found[1]}` was not filled in", value or "no value")
            return found[0]

        if re.search(r"\{[{%#]", _VARIABLE.sub("", template)):
            candidate.lose("template logic was not run, on the variables", values)
        return _VARIABLE.sub(value_of, template)

    def _ask(self, prompt: Any) -> list[Any]:
        """The templates that an entry of `prompts` holds. What is not one comes back wrapped."""
        if isinstance(prompt, dict):
            prompt = prompt.get("raw") or prompt.get("id") or prompt
        if not isinstance(prompt, str):
            return [prompt]
        if not re.fullmatch(
            r"file://.*|\S+\.(txt|md|j2|jsonl?|ya?ml|[cm]?js|ts|py)(:\w+)?", prompt
        ):
            return [prompt]
        if extension(prompt) not in _TEXT:
            return [{"file": prompt}]
        texts = [read_text(path) for path in self._paths(prompt)]
        if extension(prompt) == ".txt":
            texts = [part for text in texts for part in re.split(r"(?m)^---$", text)]
        return [text.strip() for text in texts if text.strip()]

    def _tests(self, item: Any, where: str) -> Iterator[tuple[str, Any]]:
        if not isinstance(item, str):
            yield where, item
        elif "://" in item.removeprefix(_FILE) or extension(item) not in (*_DATA, ".csv", ".jsonl"):
            yield where, {"tests": item}
        else:
            for path in self._paths(item):
                yield from self._tests_in(path)

    def _tests_in(self, path: str) -> Iterator[tuple[str, Any]]:
        if extension(path) == ".csv":
            used = set(_VARIABLE.findall(as_text(self.prompts)))
            rows = read_rows(path, lambda cells: names_a_prompt(cells) or bool(used & set(cells)))
            yield from ((where, test_of_row(row)) for where, row in rows)
        elif extension(path) == ".jsonl":
            yield from json_lines(path)
        else:
            for number, test in enumerate(as_list(read_data(path)), 1):
                yield f"{path}, test {number}", test

    def _variables(self, test: Test, where: str) -> dict[str, Any]:
        variables = test.get("vars")
        if isinstance(variables, str):
            variables = read_data(self._path(variables))
        return mapping(variables, f"{where}, vars")

    def _path(self, reference: str) -> str:
        return os.path.join(os.path.dirname(self.path), reference.removeprefix(_FILE))

    def _paths(self, reference: str) -> list[str]:
        folder = os.path.dirname(self.path) or None
        found = glob.glob(reference.removeprefix(_FILE), root_dir=folder, recursive=True)
        return [self._path(name) for name in sorted(found) or [reference]]
