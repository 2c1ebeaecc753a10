"""evalgit's entries in an agent's settings."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from evalgit.gate.hooks.framework import entries


class Handler(Struct, frozen=True):
    file: str
    event: str
    position: str  # `group:handler`, as Codex numbers them.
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

    def matches(self, tool: str, agent: str) -> bool:
        if self.matcher in (None, "", "*"):
            return True
        if not isinstance(self.matcher, str):
            return False
        names = (tool, *_ALIASES.get((agent, tool), ()))
        if agent != "gemini" and re.fullmatch(r"[\w|]+", self.matcher):
            return any(name in self.matcher.split("|") for name in names)
        try:
            return any(re.search(self.matcher, name) for name in names)
        except re.error:
            return False


_ALIASES = {("claude", "Monitor"): ("Bash",), ("codex", "apply_patch"): ("Edit", "Write")}


def strict_json(text: str) -> dict[str, Any]:
    return msgspec.json.decode(text, type=dict[str, Any])


def ours(hooks: dict[str, Any], file: str) -> list[Handler]:
    found = (
        Handler(file, event, f"{group_number}:{number}", group.get("matcher"), entry)
        for event in hooks
        for group_number, group in enumerate(entries(hooks, event))
        for number, entry in enumerate(entries(group, "hooks"))
        if isinstance(entry, dict)
    )
    return [handler for handler in found if handler.hook]
