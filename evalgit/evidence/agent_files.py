"""The files that an agent CLI loads by itself, whatever `inputs` says."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from evalgit.evidence.named_files import command_patterns
from evalgit.git.listing import Files
from evalgit.git.patterns import escape, pattern
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.agent_profiles import PROFILES, Profile
from evalgit.suite.discovery import in_any_suite
from evalgit.suite.guidance import imported_names, prefetch_paths
from evalgit.suite.refs import real_file, select_inputs

_RULES_KEYS = ("fileName", "contextFileName", "project_doc_fallback_filenames")


class _Named(Struct):
    """What a settings file, or the front matter of a skill or subagent, points to."""

    rules: list[str] = []
    commands: list[str] = []
    files: list[str] = []


def agent_patterns(agent: str, folder: str = "") -> list[str]:
    """From the `folder` of a nested suite, a CLI also looks in each folder above."""
    loads = PROFILES[agent]
    # A disk that ignores letter case also gives the CLI `agents.md`.
    spellings = [f"/{form}" for name in loads.rules for form in (name.lower(), name.capitalize())]
    names = [*loads.rules, *spellings, *loads.folders, *loads.other_files]
    return names + _above(folder, names)


def _above(folder: str, names: list[str]) -> list[str]:
    steps = ("../" * depth for depth in range(1, folder.count("/") + 1))
    return [up + name.lstrip("/") for up in steps for name in names]


def agent_files(snapshot: Snapshot, agent: str) -> Files:
    """All that digest scheme 1 binds, which must never change."""
    files = select_inputs(snapshot, agent_patterns(agent, snapshot.repo.folder))
    return files | named_by(snapshot, files, PROFILES[agent])


def named_by(snapshot: Snapshot, files: Files, loads: Profile, nested: bool = True) -> Files:
    """What these rules and settings import or run, and the rules that they give another name."""
    folder = snapshot.repo.folder
    prefetch_paths(snapshot, files)
    markdown = [path for path in files if path.lower().endswith(".md")]
    sources = (real_file(snapshot, path) for path in (*_settings(files, loads), *markdown))
    named = snapshot.derive("agent-settings", _Named, set(filter(None, sources)), _named).values()

    names = [name for each in named for name in each.rules]
    here = [_anywhere(name) if nested else f"/{escape(name)}" for name in names]
    rules = select_inputs(snapshot, [*here, *_above(folder, [*map(escape, names)])])
    commands = [command for each in named for command in each.commands]
    words = [word for text in commands for word in command_patterns(text) if word[0] != "!"]
    words += _above(folder, words)  # Settings up there name their scripts from there.
    paths = [pattern(word).body for word in words if pattern(word).is_literal]
    paths += [path for each in named for path in each.files]
    paths += imported_names(snapshot, [*markdown, *rules])
    matched = select_inputs(snapshot, [word for word in words if not pattern(word).is_literal])
    return matched | rules | files_at(snapshot, paths)


def _anywhere(name: str) -> str:
    path = escape(posixpath.normpath(name))
    return f"**/{path}" if "/" in path or path.startswith("!") else path


def _settings(files: Files, loads: Profile) -> Iterator[str]:
    """Where settings may be. Their folder may be a link, so they need not be among `files`."""
    for name in loads.settings:
        first = f"/{name.partition('/')[0]}/"
        for path in files:
            above, found, _ = f"/{path}/".partition(first)
            if found and f"{above}/{name}/".startswith(f"/{path}/"):
                yield f"{above}/{name}"[1:]


def files_at(snapshot: Snapshot, paths: Iterable[str]) -> Files:
    """The files at these paths, and the links and submodules on the way. Never a whole folder."""
    wanted = {posixpath.normpath(path) for path in paths}
    prefetch_paths(snapshot, wanted)
    files: Files = {}
    is_own = in_any_suite(snapshot, layout.is_own)
    for path in sorted(wanted):
        real, passed = snapshot.trace(path)
        files |= passed
        if real and (entry := snapshot.below(real).get(real)) and not is_own(real):
            files[real] = entry
    return files


def _named(path: str, content: bytes) -> _Named:
    named = _Named()
    pending = [parse_settings(path, content.decode("utf-8-sig", "replace"))]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
            for key, held in value.items():
                _note(named, path, key, _texts(held))
    return named


def _note(named: _Named, path: str, key: str, texts: list[str]) -> None:
    if key in _RULES_KEYS:
        named.rules += filter(None, texts)
    elif key == "args" or key.lower().endswith(("command", "helper")):
        # `${CLAUDE_PROJECT_DIR:-.}/check.sh` starts at the root.
        named.commands += [re.sub(r"\$\{\w+:?-[^${}]*\}/", "./", text) for text in texts]
    elif key.endswith("_file"):  # These start from the folder of its config.
        named.files += [posixpath.join(posixpath.dirname(path), text) for text in texts]


def _texts(value: object) -> list[str]:
    """The strings in a value, less what no file name can hold."""
    items = value if isinstance(value, list) else [value]
    return [re.sub("[\0\ud800-\udfff]", " ", item) for item in items if isinstance(item, str)]


def parse_settings(path: str, text: str) -> object:
    """Settings that the CLI cannot read name nothing; they are still an input themselves."""
    import json
    import tomllib

    from evalgit.base.json_text import without_comments

    if path.lower().endswith(".md"):
        front_matter = text.partition("\n---")[0] if text.startswith("---") else ""
        return {"command": re.findall(r"(?m)^[ \t-]+command:(.*)", front_matter)}
    try:
        if path.endswith(".toml"):
            return tomllib.loads(text)
        return json.loads(without_comments(text))
    except (ValueError, RecursionError):
        return None
