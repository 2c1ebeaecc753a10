"""The native git hooks of a repository, and the settings that their shims read."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress

from evalgit.base.errors import EvalgitError
from evalgit.base.files import locked
from evalgit.base.terminal import launcher
from evalgit.gate.hooks.folder import has_shim, hooks_folder, switched_off, usual_folder
from evalgit.git.repository import Repository
from evalgit.setup.install import shims

HOOKS = ("pre-commit", "commit-msg", "pre-push")

_COMMAND = "evalgit.command"
_MADE_FOLDER = "evalgit.madeHooksFolder"


def install(repo: Repository, hooks: Sequence[str] = HOOKS) -> list[str]:
    if cause := switched_off(repo):
        raise EvalgitError(
            f"{cause}. `git config --show-origin core.hooksPath` shows where that is set."
        )
    folder = hooks_folder(repo)
    with locked(repo.common_dir):
        if not os.path.isdir(folder):
            os.makedirs(folder)
            repo.git("config", "--local", _MADE_FOLDER, "true")
        for hook in hooks:
            shims.refuse_aliases(folder, hook)
        repo.git("config", "--local", _COMMAND, shlex.join(launcher()))
        notes = [note for hook in hooks for note in shims.place(folder, hook)]
    if _is_shared(repo, folder):
        notes.append(
            f"Other repositories may use {folder}: the shims check those that have evalgit cases."
        )
    elif _has_changes_to_commit(repo, folder):
        notes.append(f"Commit the changes in {folder}: they hold no path of this machine.")
    if "pre-push" in hooks:
        notes += [
            f"Pushes from the worktree {root} are NOT CHECKED, as it has a hooks folder of its "
            "own. Install there too."
            for root in unhooked_worktrees(repo)
        ]
    return notes


def unhooked_worktrees(repo: Repository) -> list[str]:
    """git resolves a relative `core.hooksPath` in each worktree."""
    fields = (repo.ask("worktree", "list", "--porcelain") or "").splitlines()
    roots = [line.removeprefix("worktree ") for line in fields if line.startswith("worktree ")]
    ours, found = hooks_folder(repo), []
    for root in filter(os.path.isdir, roots):
        with suppress(EvalgitError):  # Its folder may be no worktree any more.
            other = Repository(root)
            if other.is_bare or (folder := hooks_folder(other)) == ours:
                continue
            if not has_shim(folder, "pre-push"):
                found.append(root)
    return found


def remove(repo: Repository, hooks: Sequence[str]) -> list[str]:
    folder = hooks_folder(repo)
    with locked(repo.common_dir):
        notes = [note for hook in hooks for note in shims.remove(folder, hook)]
    if notes and _is_shared(repo, folder):
        notes.append(f"Any other repository that uses {folder} loses these checks too.")
    return notes


def uninstall(repo: Repository) -> list[str]:
    notes = remove(repo, HOOKS)
    if hooks_folder(repo) != usual_folder(repo):  # core.hooksPath may be younger than the shims.
        with locked(repo.common_dir):
            notes += [note for hook in HOOKS for note in shims.remove(usual_folder(repo), hook)]
    if repo.ask("config", "--local", _MADE_FOLDER):
        with suppress(OSError):  # It stays if someone has put a hook of their own in it.
            os.rmdir(hooks_folder(repo))
    for key in (_COMMAND, _MADE_FOLDER):
        repo.ask("config", "--local", "--unset-all", key)
    return notes


def _is_shared(repo: Repository, folder: str) -> bool:
    return not any(_holds(top, folder) for top in (repo.common_dir, repo.root, repo.main_root))


def _has_changes_to_commit(repo: Repository, folder: str) -> bool:
    if _holds(repo.common_dir, folder):
        return False
    return bool(repo.ask("status", "--porcelain", "--", f":(literal){folder}"))


def _holds(top: str, path: str) -> bool:
    top = os.path.realpath(top)
    return os.path.commonpath([top, path]) == top
