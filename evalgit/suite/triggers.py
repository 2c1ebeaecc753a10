"""Trigger sets: which skill a name means, and the admission rules that need the tree."""

import json
import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from evalgit.base.terminal import excerpt, some, suggestion
from evalgit.git.snapshot import Snapshot
from evalgit.suite.agent_profiles import PROFILES
from evalgit.suite.entries import Problem
from evalgit.suite.loadables import Loadable, loadables
from evalgit.suite.staging import Stage


class Skills:
    """Those that the model can choose. A plugin's also answer to `PLUGIN:NAME`."""

    def __init__(
        self, items: Iterable[Loadable], stage: Stage, read: Callable[[str], bytes]
    ) -> None:
        # Claude Code's Skill tool runs commands too, and only its commands are Markdown.
        self.items = [
            item
            for item in items
            if item.kind == "skill" or (item.kind == "command" and item.path.endswith(".md"))
        ]
        self._plugins = {folder: _plugin_name(folder, stage, read) for folder in stage.plugins}

    def named(self, name: str) -> list[Loadable]:
        plugin, _, bare = name.strip().lower().lstrip("/").rpartition(":")
        alike = [item for item in self.items if bare in item.names]
        if own := [item for item in alike if self._plugin_of(item) == plugin]:
            return own
        if plugin in self._plugins.values():  # A skill that a plugin links to lies elsewhere.
            return [item for item in alike if not self._plugin_of(item)]
        return [] if plugin else alike

    def spellings(self, item: Loadable) -> list[str]:
        prefixes = ("", *(f"{name}:" for name in self._plugins.values()))
        names = (prefix + name for prefix in prefixes for name in sorted(item.names))
        return [name for name in names if self.named(name) == [item]]

    def _plugin_of(self, item: Loadable) -> str:
        for folder, name in self._plugins.items():
            homes = (posixpath.normpath(f"{folder}/{part}") for part in ("skills", "commands"))
            if item.path.startswith(tuple(f"{home}/" for home in homes)):
                return name
        return ""


def _plugin_name(folder: str, stage: Stage, read: Callable[[str], bytes]) -> str:
    manifest = posixpath.normpath(f"{folder}/{PROFILES[stage.agent].plugin_marks[0]}")
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(read(manifest))["name"]).lower()
    return posixpath.basename(folder).lower()


def skill_problems(snapshot: Snapshot, stage: Stage, name: str) -> Iterator[Problem]:
    """A ban on a skill that the agent is not offered would pass for ever."""

    def read(path: str) -> bytes:
        return dict(snapshot.read([path]))[path] if path in snapshot.below(path) else b""

    present = [
        item
        for item in loadables(snapshot, stage.agent, stage.plugins).items
        if item.kind != "skill" or stage.skills is None or not item.names.isdisjoint(stage.skills)
    ]
    skills = Skills(present, stage, read)
    found, named = skills.named(name), f"`skill` names `{excerpt(name)}`"
    if not found:
        known = [each for item in skills.items for each in skills.spellings(item)]
        hint = suggestion(name, known) or " If a plugin has it, list that in `plugins`."
        yield Problem("refs", f"{named}, which {PROFILES[stage.agent].title} is not offered.{hint}")
    elif found[1:]:
        paths = some([item.path for item in found])
        yield Problem("refs", f"{named}, which may be {paths}; write PLUGIN:NAME, or rename one")
