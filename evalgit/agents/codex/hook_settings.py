"""What Codex needs before it runs a project's hooks."""

import tomllib

from evalgit.agents.handlers import Handler, last_switch
from evalgit.agents.user import read_settings, table
from evalgit.base.diagnosis import Findings, note, problem
from evalgit.git.repository import Repository
from evalgit.suite.agent_profiles import CODEX

AFTER_INSTALL = (
    "Codex skips these hooks silently until you approve twice: trust the project, "
    "then trust both hooks under /hooks."
)


def diagnose(repo: Repository, guard: Handler) -> Findings:
    path = CODEX.user_settings()
    config = read_settings(path, tomllib.loads)
    layers = (path, repo.path(".codex/config.toml"))
    yield from last_switch(layers, tomllib.loads, "features", "hooks")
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
