"""Whether git starts evalgit for each of its hooks."""

import os
import shlex
import shutil

from evalgit.git.repository import Repository
from evalgit.hooks import framework
from evalgit.hooks.doctor.findings import (
    Finding,
    Findings,
    carrying_on,
    git_command,
    note,
    ok,
    problem,
)
from evalgit.hooks.install import git_hooks
from evalgit.hooks.install.folder import (
    earlier_hook,
    hooks_folder,
    is_framework,
    is_shim,
    runs,
    slots,
)
from evalgit.hooks.install.shims import is_edited
from evalgit.terminal import command

_FRAMEWORK_IDS = {
    "pre-commit": {framework.VALIDATE, framework.GATE_STAGED},
    "commit-msg": {framework.TRAILER},
    "pre-push": {framework.GATE},
}


def check(repo: Repository) -> Findings:
    folder = hooks_folder(repo)
    if os.path.lexists(folder) and not os.path.isdir(folder):
        yield _switched_off(repo, folder)
        return
    for hook in git_hooks.HOOKS:
        yield from carrying_on("unreadable", _hook(repo, folder, hook))
    yield from _launcher(repo, folder)


def _switched_off(repo: Repository, folder: str) -> Finding:
    message = f"git looks for hooks in {folder}, which is not a folder, so no hook runs"
    scope = (repo.ask("config", "--show-scope", "core.hooksPath") or "").partition("\t")[0]
    if scope in ("local", "worktree", "global"):
        unset = git_command(repo, "config", f"--{scope}", "--unset-all", "core.hooksPath")
        return problem("hooks-path", message, run=unset)
    advice = "Remove core.hooksPath; `git config --show-origin core.hooksPath` shows where it is."
    return problem("hooks-path", message, advice)


def _hook(repo: Repository, folder: str, hook: str) -> Findings:
    slot, other = slots(folder, hook)
    if _is_switched_off(repo):
        advice = "Run doctor in a terminal of your own, or remove the empty setting."
        yield problem("hooks-path", f"{hook}: an empty core.hooksPath turns it off", advice)
    elif is_shim(slot) and runs(slot):
        yield from _live_shim(slot, hook)
    elif is_shim(slot) or (is_shim(other) and is_framework(slot) and not runs(slot)):
        message = f"{hook}: {slot} is not executable, so git skips it"
        yield problem("not-executable", message, run=shlex.join(["chmod", "+x", slot]))
    elif framework.calls_evalgit(repo, hook):
        yield ok("hook", f"{hook}: your own hook calls evalgit")
    elif hook == "commit-msg" and not _framework_adds_trailer(repo):
        message = f"{hook}: evalgit's hook does not run, so commits get no Eval trailer"
        yield note("no-trailer", message, f"To have one, run: {command('install')}")
    elif not framework.configured(repo) & _FRAMEWORK_IDS.get(hook, set()):
        yield _absent(repo, folder, hook)
    else:
        yield _through_framework(repo, hook)


def _framework_adds_trailer(repo: Repository) -> bool:
    return framework.is_wired(repo, "commit-msg") and framework.TRAILER in framework.configured(
        repo
    )


def _is_switched_off(repo: Repository) -> bool:
    return repo.ask("config", "core.hooksPath") == ""


def _live_shim(slot: str, hook: str) -> Findings:
    if is_edited(slot):
        advice = f"Check that it still runs `evalgit hook {hook}`."
        yield note("edited", f"{hook}: {slot} has been edited", advice)
    else:
        yield ok("hook", f"{hook}: live, from {slot}")


def _through_framework(repo: Repository, hook: str) -> Finding:
    if not framework.is_wired(repo, hook):
        message = f"{hook}: {framework.CONFIG} has evalgit, but git does not start the framework"
        return problem("not-wired", message, run=command("install"))
    if hook == "pre-push":
        message = f"{hook}: only the framework runs it, which checks just the first ref of a push"
        return problem("first-ref-only", message, run=command("install"))
    return ok("hook", f"{hook}: live, through the pre-commit framework")


def _absent(repo: Repository, folder: str, hook: str) -> Finding:
    usual = os.path.realpath(os.path.join(repo.common_dir, "hooks"))
    own = os.path.join(folder, hook)
    traces = os.path.lexists(earlier_hook(folder, hook)) or repo.ask("config", "evalgit.command")
    if folder != usual and any(map(is_shim, slots(usual, hook))):
        name, cause = "shadowed", f"core.hooksPath sends git to {folder}, past the hook in {usual}"
    elif os.path.lexists(own) and traces:
        name, cause = "overwritten", f"something else has replaced evalgit's hook at {own}"
    else:
        name, cause = "missing", f"evalgit has no hook in {folder}"
    return problem(name, f"{hook}: {cause}", run=command("install"))


def _launcher(repo: Repository, folder: str) -> Findings:
    recorded = repo.ask("config", "evalgit.command")
    on_path = shutil.which("evalgit")
    has_shims = any(is_shim(slot) for hook in git_hooks.HOOKS for slot in slots(folder, hook))
    if recorded is not None and not _exists(recorded):
        result = f"fall back on {on_path}" if on_path else "block every commit and push"
        message = f"evalgit.command is `{recorded}`, which is not there, so the hooks {result}"
        yield problem("command", message, run=command("install"))
    elif recorded is None and not on_path and has_shims:
        message = "evalgit.command is not set and evalgit is not on PATH, so no hook finds it"
        yield problem("command", message, run=command("install"))


def _exists(recorded: str) -> bool:
    try:
        return bool(shutil.which(shlex.split(recorded)[0]))
    except (ValueError, IndexError):
        return False
