"""The cases of `claude plugin eval`: folders with a case.yaml, or a prompt.md and graders/*.md."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.candidate import Candidate, as_list, as_text
from evalgit.curation.importing.plugin_graders import carry_graders
from evalgit.curation.importing.sources import mapping, read_data, read_text
from evalgit.git.patterns import escape
from evalgit.suite.agent_profiles import PROFILES, READ_ONLY
from evalgit.yamlio.document import Document

CASE_FILES = ("case.yaml", "prompt.md")
_MANIFEST = next(each.plugin_marks[0] for each in PROFILES.values() if each.has_plugin_evals)
_FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)")
_RENAMED = {
    "description": "notes",
    "expected_outcome": "purpose",
    "runs": "trials",
    "timeout_seconds": "scenario_timeout",
    "prompt": "prompt",
}


def read_plugin_evals(path: str, root: str) -> Iterator[Candidate]:
    """`path` is a plugin, a folder of cases or one case. `root` is the suite's."""
    start = Path(path) if os.path.isdir(path) else Path(path).parent
    if (start / _MANIFEST).is_file():
        manifest = mapping(read_data(str(start / _MANIFEST)), str(start / _MANIFEST))
        named = mapping(manifest.get("experimental"), str(start / _MANIFEST)).get("evals")
        start /= named if isinstance(named, str) else "evals"
    for folder, inner, files in os.walk(start):
        is_case = not set(files).isdisjoint(CASE_FILES)
        own = ("results", "mocks") if folder == str(start) else ()  # The CLI's, and no cases.
        inner[:] = [] if is_case else sorted(set(inner).difference(own))
        if is_case:
            yield _case(Path(folder), root)


def _case(folder: Path, root: str) -> Candidate:
    candidate = Candidate(str(folder))
    given = _settings(folder)
    if not as_text(given.pop("schema_version", "1")).startswith("1"):
        raise EvalgitError(f"{folder}: import reads only `schema_version` 1.x")
    candidate.name = as_text(given.pop("name", None) or folder.resolve().name)
    candidate.add("tags", *map(as_text, as_list(given.pop("tags", None))))
    for key, field in _RENAMED.items():
        if value := given.pop(key, None):
            candidate.fields[field] = as_text(value).strip()
    candidate.fields["workspace"] = "empty"
    _load_plugins(candidate, folder, root, as_list(given.pop("plugins", None)))
    _allow(candidate, list(map(as_text, as_list(given.pop("allowed_tools", None)))))
    if script := given.pop("scaffold_script", None):
        if inside := _from_root(folder / as_text(script), root):
            candidate.fields["setup"] = shlex.join(["bash", f"./{inside}"])
            candidate.add("inputs", f"/{escape(inside)}")
        candidate.lose("it runs this script as you, so read that first", script)
    if turns := given.pop("max_turns", None):
        candidate.remark("`max_turns`, since only time limits a trial", turns)
    graders = [mapping(each, str(folder)) for each in as_list(given.pop("graders", None))]
    carry_graders(candidate, [*graders, *_grader_files(folder)])
    for key, value in given.items():
        if value:
            candidate.lose(f"no field for `{key}`", value)
    return candidate


def _settings(folder: Path) -> dict[str, Any]:
    """All on one level, as prompt.md has them. It overrides case.yaml."""
    base, prose = (str(folder / name) for name in CASE_FILES)
    given = dict(mapping(read_data(base), base)) if os.path.exists(base) else {}
    for section in ("context", "execution"):
        given |= mapping(given.pop(section, None), f"{base}, `{section}`")
    if os.path.exists(prose):
        front, body = _split(prose)
        given |= (front or {}) | ({"prompt": body} if body else {})
    return given


def _grader_files(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("graders/*.md")):
        front, body = _split(str(path))
        if front is not None:  # Any other file is no grader to the CLI either.
            key = "pattern" if front.get("type") == "regex" else "criteria"
            is_prose = front.get("type") in ("regex", "llm", "baseline")
            yield {"name": path.stem, **({key: body} if body and is_prose else {}), **front}


def _split(path: str) -> tuple[dict[str, Any] | None, str]:
    text = read_text(path)
    if not (found := _FRONT_MATTER.match(text)):
        return None, text.strip()
    front = Document(path, f"\n{found[1] or ''}".encode()).data  # Errors keep their line.
    return mapping(front, path), text[found.end() :].strip()


def _load_plugins(candidate: Candidate, folder: Path, root: str, named: list[Any]) -> None:
    above = [each for each in folder.resolve().parents if (each / _MANIFEST).is_file()][:1]
    for plugin in [folder / as_text(name) for name in named] or above:
        if inside := _from_root(plugin, root):
            candidate.add("plugins", inside)
        else:
            candidate.lose("its plugin is outside this project", plugin.resolve().name)
    for plugin in above:
        evals = [
            each for each in (folder.resolve(), *folder.resolve().parents) if plugin in each.parents
        ]
        if any((each / "mocks").is_dir() for each in evals):
            candidate.lost.append("the suite's `mocks` stand in for MCP servers; set `mcp_config`")
        elif (plugin / ".mcp.json").is_file() or "mcpServers" in read_text(str(plugin / _MANIFEST)):
            candidate.lost.append(
                "the plugin's MCP servers start here, where the CLI left them off"
            )


def _allow(candidate: Candidate, rules: list[str]) -> None:
    if gated := [rule for rule in rules if rule not in READ_ONLY]:
        candidate.add("allowed_tools", *dict.fromkeys(rule.partition("(")[0] for rule in gated))
        candidate.lose("these needed your --allow-tools, and here are allowed whole", gated)


def _from_root(path: Path, root: str) -> str | None:
    relative = os.path.relpath(path.resolve(), os.path.realpath(root))
    return None if relative.split("/")[0] == ".." else relative
