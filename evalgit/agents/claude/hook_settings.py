"""What Claude Code needs before it runs a project's hooks."""

from glob import glob

from evalgit.agents.handlers import Handler
from evalgit.agents.user import read_settings, strict_json
from evalgit.base.diagnosis import Findings, carrying_on, note, problem
from evalgit.git.repository import Repository
from evalgit.suite.agent_profiles import CLAUDE

AFTER_INSTALL = (
    "Restart Claude Code at the top of the repository, accept its folder-trust prompt, and see "
    "that /hooks lists the guard. Started in a subfolder, it does not load these hooks."
)
_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)


def diagnose(repo: Repository, guard: Handler) -> Findings:
    parts = (glob(f"{path.removesuffix('.json')}.d/*.json") for path in _MANAGED)
    managed = [*_MANAGED, *sorted(path for found in parts for path in found)]
    for path in (CLAUDE.user_settings(), *map(repo.path, CLAUDE.hook_files), *managed):
        yield from carrying_on("invalid-settings", _switches(path, path in managed))
    message = f"doctor cannot tell whether every value in {guard.file} is valid"
    advice = "If one is not, Claude Code ignores the whole file. See that /hooks lists the guard."
    yield note("unchecked-settings", message, advice)


def _switches(path: str, is_managed: bool) -> Findings:
    settings = read_settings(path, strict_json)
    for key in ("disableAllHooks", *(["allowManagedHooksOnly"] if is_managed else [])):
        if settings.get(key) not in (None, False):
            yield problem("hooks-off", f"`{key}` is set in {path}", "Remove that setting.")
