"""An agent's project settings: reading them, and their text with and without evalgit's hooks."""

import json
import os
from importlib import import_module
from typing import Any, Protocol

from evalgit.agents.handlers import Handler
from evalgit.base import json_text
from evalgit.base.diagnosis import Findings
from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode, read_bytes
from evalgit.base.json_text import comments
from evalgit.git.repository import Repository
from evalgit.setup.install.templates import template
from evalgit.suite.agent_profiles import PROFILES

# How every command that `install` writes begins. Any other is somebody's own, and stays.
MARK = "sh -c ': added by evalgit install; "

_EMPTY = "{}\n"


class HookSettings(Protocol):
    """Each agent's `hook_settings.py`."""

    AFTER_INSTALL: str  # What is left for the person to do.

    def diagnose(self, repo: Repository, guard: Handler) -> Findings:
        """What keeps the agent from running a guard that is well formed."""


def hook_settings(agent: str) -> HookSettings:
    return import_module(f"evalgit.agents.{agent}.hook_settings")


def expected_hooks(agent: str) -> dict[str, list[dict[str, Any]]]:
    """The entries that `install` adds, by event."""
    lines = [line for line in template("agent.sh").splitlines() if not line.startswith("#")]
    text = template(f"{agent}.json")
    for hook in ("guard", "edited"):
        command = MARK + "; ".join(lines).replace("@HOOK@", hook) + "'"
        text = text.replace(f'"@{hook}@"', json.dumps(command))
    hooks: dict[str, list[dict[str, Any]]] = json.loads(text)["hooks"]
    return hooks


def read_settings(repo: Repository, agent: str) -> dict[str, Any] | None:
    """The agent's project settings, or None if it has no such file."""
    data = read_file(repo, agent)
    return None if data is None else _parse(decode(data, PROFILES[agent].hook_file), agent)


def read_file(repo: Repository, agent: str) -> bytes | None:
    path = repo.path(PROFILES[agent].hook_file)
    try:
        return read_bytes(path) if os.path.lexists(path) else None
    except OSError as error:
        raise EvalgitError(f"cannot read {PROFILES[agent].hook_file}: {error.strerror}") from None


def with_hooks(text: str, agent: str) -> str:
    """Entries go last, because an agent may remember its approval of a hook by position."""
    if not _plain(text, agent).strip():
        text += ("\n" if text.strip() else "") + _EMPTY
    expected = expected_hooks(agent)
    present = _events(text, agent)
    if all(entry in present.get(event, []) for event in expected for entry in expected[event]):
        return text
    text = without_hooks(text, agent)
    if "hooks" not in _parse(text, agent):
        return json_text.append(text, [], expected, "hooks")
    for event, entries in expected.items():
        if event not in _events(text, agent):
            text = json_text.append(text, ["hooks"], [], event)
        for entry in entries:
            text = json_text.append(text, ["hooks", event], entry)
    return text


def without_hooks(text: str, agent: str) -> str:
    """The text less evalgit's hooks, and less whatever held nothing else, not even a comment."""
    while path := _first_of_ours(_events(text, agent)):
        holders: list[Any] = [_parse(text, agent)]
        for key in path[:-1]:
            holders.append(holders[-1][key])
        if len(holders[-1]) == 1:
            path = path[:3]  # The entry, with its matcher.
            while len(path) > 1 and len(holders[len(path) - 1]) == 1:
                if comments(json_text.remove(text, path[:-1])) != comments(text):
                    break
                path.pop()
        text = json_text.remove(text, path)
    return text


def _first_of_ours(events: dict[str, Any]) -> list[str | int]:
    for event, entries in events.items():
        for number, entry in enumerate(entries if isinstance(entries, list) else []):
            hooks = entry.get("hooks") if isinstance(entry, dict) else None
            for place, hook in enumerate(hooks if isinstance(hooks, list) else []):
                if isinstance(hook, dict) and str(hook.get("command")).startswith(MARK):
                    return ["hooks", event, number, "hooks", place]
    return []


def _events(text: str, agent: str) -> dict[str, Any]:
    events = _parse(text, agent).get("hooks", {})
    if not isinstance(events, dict):
        raise EvalgitError(f"{PROFILES[agent].hook_file}: `hooks` must be a JSON object")
    for event in expected_hooks(agent):
        if not isinstance(events.get(event, []), list):
            raise EvalgitError(f"{PROFILES[agent].hook_file}: `hooks.{event}` must be a list")
    return events


def _plain(text: str, agent: str) -> str:
    return json_text.without_comments(text) if PROFILES[agent].allows_comments else text


def _parse(text: str, agent: str) -> dict[str, Any]:
    name, plain = PROFILES[agent].hook_file, _plain(text, agent)
    try:
        settings = json.loads(plain if plain.strip() else _EMPTY)
    except json.JSONDecodeError as error:
        raise EvalgitError(f"{name}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise EvalgitError(f"{name} is nested too deeply, or has too long a number") from None
    if not isinstance(settings, dict):
        raise EvalgitError(f"{name} must hold a JSON object")
    return settings
