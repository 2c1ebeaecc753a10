"""What Gemini CLI needs before it runs a project's hooks."""

import os
import sys
from pathlib import Path

from evalgit.agents.handlers import Handler, last_switch
from evalgit.agents.user import parse_json, read_settings, table
from evalgit.base.diagnosis import Findings, problem
from evalgit.git.repository import Repository
from evalgit.suite.agent_profiles import GEMINI

AFTER_INSTALL = (
    "Restart Gemini at the top of the repository, and trust the folder. "
    "Started in a subfolder or with --skip-trust, it does not load these hooks."
)
_SYSTEM = (
    "/Library/Application Support/GeminiCli/settings.json"
    if sys.platform == "darwin"
    else "/etc/gemini-cli/settings.json"
)
_DISTRUST = (("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false"))


def diagnose(repo: Repository, guard: Handler) -> Findings:
    user = GEMINI.user_settings()
    system = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM
    beside = os.path.join(os.path.dirname(system), "system-defaults.json")
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or beside
    layers = (defaults, user, guard.file, system)
    yield from last_switch(layers, parse_json, "hooksConfig", "enabled")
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
    elif asks is not False and not _trusts(repo.root, os.path.dirname(user)):
        message = "Gemini does not trust this folder, so it loads none of its hooks"
        advice = f"Start gemini in {repo.root} and trust the folder; --skip-trust is not enough."
        yield problem("untrusted-project", message, advice)


def _trusts(root: str, home: str) -> bool:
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
