"""Where git looks for hooks, and whose hooks are there. Hooks import this, so it stays light."""

import os

from evalgit.git.repository import Repository

_SHIM_MARK = b"\n# evalgit shim "
_LONGEST_SCRIPT = 1 << 16


def hooks_folder(repo: Repository) -> str:
    folder = os.path.realpath(repo.path(repo.text("rev-parse", "--git-path", "hooks")))
    parent, name = os.path.split(folder)
    # husky rewrites `.husky/_` at each `npm install`; from there it calls the scripts in `.husky`.
    return parent if name == "_" and is_husky(parent) else folder


def usual_folder(repo: Repository) -> str:
    """Where git looks without `core.hooksPath`."""
    return os.path.realpath(os.path.join(repo.common_dir, "hooks"))


def switched_off(repo: Repository) -> str | None:
    """Why git can start no hook at all here."""
    if repo.ask("config", "core.hooksPath") == "":
        return "core.hooksPath is empty, so no hook can run"
    folder = existing = hooks_folder(repo)
    while not os.path.lexists(existing):
        existing = os.path.dirname(existing)
    if os.path.isdir(existing):
        return None
    return f"git looks for hooks in {folder}, which is not a folder, so no hook can run"


def is_husky(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "_", "h"))


def runs(path: str) -> bool:
    """Whether a file in the hooks folder is one that gets started."""
    return os.path.isfile(path) and (os.access(path, os.X_OK) or is_husky(os.path.dirname(path)))


def script(path: str) -> bytes:
    """The start of a hook, or nothing if there is no such file."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_LONGEST_SCRIPT)


def is_shim(path: str) -> bool:
    return _SHIM_MARK in script(path)


def has_shim(folder: str, hook: str) -> bool:
    return any(map(is_shim, slots(folder, hook)))


def is_framework(path: str) -> bool:
    """Whether this is the script of pre-commit or prek, which also runs `<hook>.legacy`."""
    text = script(path)
    return b"hook-impl" in text and b"--hook-dir" in text


def slots(folder: str, hook: str) -> tuple[str, str]:
    """The place for the shim, then the other place where one may have been left.

    The framework moves a hook that it finds to `.legacy`. Using that same place when it came
    first gives one layout for both orders, which neither installer disturbs.
    """
    own = os.path.join(folder, hook)
    legacy = f"{own}.legacy"
    return (legacy, own) if runs(own) and is_framework(own) else (own, legacy)


def earlier_hook(folder: str, hook: str) -> str:
    """Where a displaced hook is kept: in its own folder, so that relative links still hold."""
    return os.path.join(folder, f"before-evalgit-{hook}")
