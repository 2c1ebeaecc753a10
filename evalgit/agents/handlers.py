"""evalgit's entries in an agent's settings, and the switches that silence them."""

import json
import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from evalgit.agents.user import read_settings, table
from evalgit.base.diagnosis import Findings, problem
from evalgit.gate.hooks.framework import entries
from evalgit.suite.agent_profiles import Profile


class Handler(Struct, frozen=True):
    file: str
    event: str
    position: str  # `group:handler`, each counted from 0.
    matcher: object
    entry: dict[str, Any]

    @property
    def command(self) -> str:
        return str(self.entry.get("command"))

    @property
    def hook(self) -> str | None:
        """Which of evalgit's hooks this is, if any."""
        found = re.search(r"\bhook (guard|edited)\b", self.command)
        return found[1] if found and "evalgit" in self.command else None

    def matches(self, tool: str, profile: Profile) -> bool:
        if self.matcher in (None, "", "*"):
            return True
        if not isinstance(self.matcher, str):
            return False
        names = (tool, *profile.matcher_aliases.get(tool, ()))
        if not profile.matcher_is_always_regex and re.fullmatch(r"[\w|]+", self.matcher):
            return any(name in self.matcher.split("|") for name in names)
        try:
            return any(re.search(self.matcher, name) for name in names)
        except re.error:
            return False


def ours(hooks: dict[str, Any], file: str) -> list[Handler]:
    found = (
        Handler(file, event, f"{group_number}:{number}", group.get("matcher"), entry)
        for event in hooks
        for group_number, group in enumerate(entries(hooks, event))
        for number, entry in enumerate(entries(group, "hooks"))
        if isinstance(entry, dict)
    )
    return [handler for handler in found if handler.hook]


def last_switch(
    layers: tuple[str, ...], parse: Callable[[str], dict[str, Any]], section: str, key: str
) -> Findings:
    """The last file that sets a switch decides."""
    for path in reversed(layers):
        settings = read_settings(path, parse)
        if (value := table(settings, section).get(key)) is not None:
            if not value:
                message = f"`{section}.{key}` is {json.dumps(value)} in {path}, so no hook runs"
                yield problem("hooks-off", message, "Remove that setting.")
            return
