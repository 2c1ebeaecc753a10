"""The settings with which each agent drops a project's hooks without a word."""

import json
import os
import sys
import tomllib
from collections.abc import Callable
from glob import glob
from pathlib import Path
from typing import Any

from evalgit.agents.user import parse_json, read_settings, table
from evalgit.git.repository import Repository
from evalgit.guard.hook_switches import claude_faults
from evalgit.guard.person_only import LOCAL_SETTINGS, SETTINGS, user_settings
from evalgit.setup.doctor.findings import Findings, carrying_on, note, problem
from evalgit.setup.doctor.handlers import Handler, strict_json

_CLAUDE_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
_GEMINI_SYSTEM = (
    "/Library/Application Support/GeminiCli/settings.json"
    if sys.platform == "darwin"
    else "/etc/gemini-cli/settings.json"
)
_DISTRUST = (("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false"))


def claude(repo: Repository, guard: Handler) -> Findings:
    own = (repo.path(name) for name in (SETTINGS["claude"], LOCAL_SETTINGS))
    parts = (glob(f"{path.removesuffix('.json')}.d/*.json") for path in _CLAUDE_MANAGED)
    managed = [*_CLAUDE_MANAGED, *sorted(path for found in parts for path in found)]
    for path in (user_settings("claude"), *own, *managed):
        findings = _claude_file(path, path == guard.file, path in managed)
        yield from carrying_on("invalid-settings", findings)


def _claude_file(path: str, holds_guard: bool, is_managed: bool) -> Findings:
    settings = read_settings(path, strict_json)
    switches = ["disableAllHooks", *(["allowManagedHooksOnly"] if is_managed else [])]
    for key in switches:
        if settings.get(key) is True:
            yield problem("hooks-off", f"`{key}` is true in {path}", "Remove that setting.")
    if not holds_guard:
        return
    for name, kind in claude_faults(settings):
        message = f"`{name}` in {path} is not valid, so Claude Code ignores the whole file"
        yield problem("wrong-type", message, f"Make it {kind}, or remove it.")


def codex(repo: Repository, guard: Handler) -> Findings:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    path = os.path.join(home, "config.toml")
    config = read_settings(path, tomllib.loads)
    layers = (path, repo.path(".codex/config.toml"))
    yield from _last_switch(layers, tomllib.loads, "features", "hooks")
    projects = table(config, "projects")
    levels = (table(projects, root).get("trust_level") for root in (repo.root, repo.main_root))
    if next(filter(None, levels), None) != "trusted":
        message = f"{path} does not trust this project, so Codex loads none of its hooks"
        yield problem("untrusted-project", message, f"Start codex in {repo.root} and trust it.")
    state = table(config, "hooks", "state", f"{guard.file}:pre_tool_use:{guard.position}")
    advice = "Start codex, enter /hooks, and trust and enable evalgit's hooks."
    if not state.get("trusted_hash") or state.get("enabled") is False:
        yield problem("untrusted-hook", "the guard is not approved, so Codex skips it", advice)
    else:
        message = "the guard was approved; that lapses if its entry changes, which /hooks shows"
        yield note("approval", message)


def gemini(repo: Repository, guard: Handler) -> Findings:
    user = user_settings("gemini")
    system = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _GEMINI_SYSTEM
    beside = os.path.join(os.path.dirname(system), "system-defaults.json")
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or beside
    layers = (defaults, user, guard.file, system)
    yield from _last_switch(layers, parse_json, "hooksConfig", "enabled")
    for path in layers:
        disabled = table(read_settings(path), "hooksConfig").get("disabled")
        if isinstance(disabled, list) and (guard.entry.get("name") or guard.command) in disabled:
            message = f"`hooksConfig.disabled` in {path} lists the guard"
            yield problem("hooks-off", message, "Take it off that list.")
    asks = True
    for path in (defaults, user, system):  # A project has no say in its own trust.
        asks = table(read_settings(path), "security", "folderTrust").get("enabled", asks)
    if refusal := next((name for name, value in _DISTRUST if os.environ.get(name) == value), None):
        message = f"with {refusal}={os.environ[refusal]}, Gemini loads no project's hooks"
        yield problem("untrusted-project", message, "Unset it.")
    elif asks is not False and not _gemini_trusts(repo.root, os.path.dirname(user)):
        message = "Gemini does not trust this folder, so it loads none of its hooks"
        advice = f"Start gemini in {repo.root} and trust the folder; --skip-trust is not enough."
        yield problem("untrusted-project", message, advice)


def _gemini_trusts(root: str, home: str) -> bool:
    if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    named = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    rules = read_settings(named or os.path.join(home, "trustedFolders.json"))
    # The longest rule that covers the folder decides.
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if Path(root).is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _last_switch(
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


CHECKS = {"claude": claude, "codex": codex, "gemini": gemini}
