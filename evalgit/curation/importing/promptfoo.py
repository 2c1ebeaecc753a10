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
from evalgit.curation.importing.promptfoo_checks import assertion_of_cell, carry, needs_grader
from evalgit.curation.importing.promptfoo_code import FILE, Setting
from evalgit.curation.importing.promptfoo_prompts import DATA, Filling, Prompt, prompts_of
from evalgit.curation.importing.promptfoo_providers import (
    describe_output,
    loaded,
    provider_name,
    providers_of,
    suggested_subject,
)
from evalgit.curation.importing.sources import extension, mapping, read_typed, typed_lines
from evalgit.curation.importing.spreadsheet import names_a_prompt, read_rows

MOST_COMBINATIONS = 1000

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
    def __init__(self, path: str, config: dict[str, Any], root: str = ".") -> None:
        self.path = path
        self.config = config
        self.place = Setting(os.path.dirname(path), os.path.realpath(root))
        default = config.get("defaultTest")
        if isinstance(default, str):
            default = read_typed(self.place.path(default))
        self.default = self._with_variables(default, f"{path}, defaultTest", self.place.folder)
        listed = as_list(config.get("prompts"))
        prompts = [each for item in listed for each in prompts_of(item, self._paths)]
        self.providers = providers_of(config, self.place)
        self.sent = set(re.findall(r"\{\{\s*(\w+)", as_text(self.providers))) - {"prompt"}
        self.prompts = [(each, self._setting(each)) for each in prompts or [Prompt(None)]]

    def read(self) -> Iterator[Candidate]:
        scenarios = [
            each
            for item in as_list(self.config.get("scenarios"))
            for each in as_list(loaded(item, self.place))
        ]
        tests = self.config.get("tests") or [{}] * (any(self.default.values()) and not scenarios)
        for where, test in self._tests(tests, self.path):
            yield from self.candidates(test, where)
        for number, scenario in enumerate(scenarios, 1):
            yield from self._scenario(scenario, f"{self.path}, scenario {number}")

    def _scenario(self, scenario: Any, place: str) -> Iterator[Candidate]:
        if not isinstance(scenario, dict):
            yield from self.candidates({"scenarios": scenario}, place)
            return
        shares = list(self._tests(scenario.get("config") or [{}], place))
        tests = list(self._tests(scenario.get("tests") or [{}], place))
        for (_, shared), (where, test) in product(shares, tests):
            merged = shared | test | {"vars": shared["vars"] | test["vars"]}
            merged["assert"] = as_list(shared.get("assert")) + as_list(test.get("assert"))
            yield from self.candidates(merged, where)

    def candidates(self, test: Test, where: str) -> Iterator[Candidate]:
        test = self._with_variables(test, where, self.place.folder)
        variables = self.default["vars"] | test["vars"]
        choices = [self._choices(value) for value in variables.values()]
        if prod(map(len, choices)) > MOST_COMBINATIONS:
            raise EvalgitError(f"{where}: `vars` make over {MOST_COMBINATIONS:,} combinations")
        for (prompt, setting), values in product(self.prompts, product(*choices)):
            filling = Filling(Candidate(where), dict(zip(variables, values, strict=True)), setting)
            yield self._candidate(test, prompt, filling)

    def _choices(self, value: Any) -> list[Any]:
        if isinstance(value, str) and value.startswith(FILE) and "*" in value:
            return [FILE + os.path.abspath(path) for path in self._paths(value)]
        is_choice = isinstance(value, list) and value and isinstance(value[0], str)
        return list(value) if is_choice else [value]

    def _setting(self, prompt: Prompt) -> Setting:
        setting = Setting(self.place.folder, self.place.root)
        describe_output(self.providers, prompt.config, setting)
        return setting

    def _candidate(self, test: Test, prompt: Prompt, filling: Filling) -> Candidate:
        candidate, setting = filling.candidate, filling.setting
        where = candidate.where
        options = mapping(self.default.get("options"), where) | mapping(test.get("options"), where)
        filling.ask(
            prompt, *(as_text(options.pop(key, None) or "") for key in ("prefix", "suffix"))
        )
        setting.transform = options.pop("transform", None) or options.pop("postprocess", None)
        setting.grader = provider_name(options.pop("provider", None))
        listed = as_list(self.default.get("assert")) + as_list(test.get("assert"))
        assertions = list(self._assertions(listed, f"{where}, assert"))
        for assertion in assertions:
            filled = {"value": filling.expected(assertion)}
            filled["provider"] = provider_name(assertion.get("provider"))
            carry(candidate, assertion | filled, setting)
        if setting.grader and not any(needs_grader(each.get("type")) for each in assertions):
            candidate.remark("a grader that no check uses", setting.grader)
        filling.account_for_unused(self.sent)
        if title := test.get("description"):
            candidate.fields["title"] = as_text(title)
        for key, value in mapping(test.get("metadata"), where).items():
            candidate.add("tags", f"{key}:{as_text(value)}")
        settings = {key: item for key, item in (self.default | test).items() if key not in _CARRIED}
        settings |= options | {
            key: self.config.get(key) for key in ("extensions", "nunjucksFilters")
        }
        for key, value in settings.items():
            if value or (key == "threshold" and value == 0):
                shown = provider_name(value) if key == "provider" else value
                candidate.lose(f"the setting `{key}`", shown)
        if prompt.config:
            candidate.remark("the prompt's settings, which belong to a subject", [*prompt.config])
        if self.providers:
            candidate.subject = suggested_subject(self.providers[0], prompt.config)
        return candidate

    def _assertions(self, items: list[Any], where: str) -> Iterator[dict[str, Any]]:
        for item in items:
            assertion = mapping(item, where)
            if (target := str(assertion.get("$ref"))).startswith("#/") and len(assertion) == 1:
                found: Any = self.config
                for key in target[2:].split("/"):
                    found = found.get(key) if isinstance(found, dict) else None
                yield found if isinstance(found, dict) else assertion
            elif assertion.keys() - {"metric"} == {"type", "assert"}:
                yield from self._assertions(as_list(assertion["assert"]), where)
            else:
                yield assertion

    def _tests(self, items: Any, place: str) -> Iterator[tuple[str, Test]]:
        for number, item in enumerate(as_list(items), 1):
            where = f"{place}, test {number}"
            if not isinstance(item, str):
                yield where, self._with_variables(item, where, self.place.folder)
                continue
            is_remote = "://" in item.removeprefix(FILE)
            for path in [""] if is_remote else self._paths(item):
                if extension(path) not in (*DATA, ".csv", ".jsonl", ".xlsx"):
                    yield where, {"tests": item, "vars": {}}
                    continue
                for where, test in self._tests_in(path):
                    yield where, self._with_variables(test, where, os.path.dirname(path))

    def _tests_in(self, path: str) -> Iterator[tuple[str, Any]]:
        if extension(path) in (".csv", ".xlsx"):
            templates = as_text([[each.template for each, _ in self.prompts], self.default])
            used = set(re.findall(r"\{\{\s*(\w+)", templates))
            # With no variable known, as when code makes the prompt, the first row is the header.
            rows = read_rows(
                path, lambda cells: not used or names_a_prompt(cells) or bool(used & set(cells))
            )
            yield from ((where, test_of_row(row)) for where, row in rows)
        elif extension(path) == ".jsonl":
            yield from typed_lines(path)
        else:
            for number, test in enumerate(as_list(read_typed(path)), 1):
                yield f"{path}, test {number}", test

    def _with_variables(self, item: Any, where: str, folder: str) -> Test:
        """Files of variables are found from the file that names them."""
        test = mapping(item, where)
        variables = test.get("vars")
        if isinstance(variables, str | list):
            references, variables = as_list(variables), {}
            for reference in references:
                for path in _matching(folder, as_text(reference)):
                    variables |= mapping(read_typed(path), path)
        return test | {"vars": mapping(variables, f"{where}, vars")}

    def _paths(self, reference: str) -> list[str]:
        return _matching(self.place.folder, reference)


def _matching(folder: str, reference: str) -> list[str]:
    pattern = reference.removeprefix(FILE)
    found = glob.glob(pattern, root_dir=folder or None, recursive=True)
    return [os.path.join(folder, name) for name in sorted(found) or [pattern]]
