"""Putting the guard and the post-edit hook into agents' settings files, and taking them out."""

import codecs
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode, locked, read_bytes, write_atomically
from evalgit.git.repository import Repository
from evalgit.guard import hook_switches as voiding
from evalgit.guard.person_only import SETTINGS
from evalgit.setup.install.agent_settings import (
    MARK,
    read_file,
    read_settings,
    with_hooks,
    without_hooks,
)

_STILL_TO_DO = {
    "claude": "Restart Claude Code at the top of the repository, and accept its folder-trust "
    "prompt. Started in a subfolder, it does not load these hooks.",
    "codex": "Codex skips these hooks silently until you approve twice: trust the project, "
    "then trust both hooks under /hooks.",
    "gemini": "Restart Gemini at the top of the repository, and trust the folder. "
    "Started in a subfolder or with --skip-trust, it does not load these hooks.",
}


def check(repo: Repository, agents: Sequence[str]) -> None:
    """Refuse settings that cannot be merged into, before anything has been changed."""
    if agents and repo.is_bare:
        raise EvalgitError(f"{repo.root} is bare, so it has no working tree for agent settings")
    for agent in agents:
        _edited(read_file(repo, agent), agent, with_hooks)


def install(repo: Repository, agents: Sequence[str]) -> Iterator[str]:
    for agent in dict.fromkeys(agents):
        with locked(repo.common_dir):
            note = _add(repo, agent)
        yield f"{agent}: {note}"
        if agent != "claude" and (read_file(repo, agent) or b"").startswith(codecs.BOM_UTF8):
            yield (
                f"{agent}: NOT GUARDED YET. It cannot read {SETTINGS[agent]}, which starts with a "
                "byte order mark. Save the file as UTF-8 without BOM."
            )
        yield from _obstacles(repo, agent)
        yield f"{agent}: {_STILL_TO_DO[agent]}"
        if agent == "codex" and repo.root != repo.main_root:
            yield f"codex: it reads hooks from the main checkout; install in {repo.main_root} too."


def uninstall(repo: Repository) -> list[str]:
    with locked(repo.common_dir):
        found = {
            agent: read_file(repo, agent) or b""
            for agent, name in SETTINGS.items()
            if os.path.isfile(repo.path(name))
        }
        restored = {
            agent: _restored(repo, agent, data)
            for agent, data in found.items()
            if MARK.encode() in data
        }
        return [_put_back(repo, agent, data) for agent, data in restored.items()]


def _obstacles(repo: Repository, agent: str) -> Iterator[str]:
    settings, start = read_settings(repo, agent) or {}, f"{agent}: NOT GUARDED YET."
    for name in voiding.switches(settings):
        yield f"{start} `{name}` in {SETTINGS[agent]} turns the guard off."
    for name, kind in voiding.claude_faults(settings) if agent == "claude" else ():
        yield f"{start} It ignores all of {SETTINGS[agent]} until `{name}` is {kind}."


def _add(repo: Repository, agent: str) -> str:
    name, old = SETTINGS[agent], read_file(repo, agent)
    new = _edited(old, agent, with_hooks)
    if new == old:
        return f"already installed in {name}"
    _forget_original(repo, agent)
    # Removal cannot tell a file or an empty list that was there from one that was made here.
    if old is not None and MARK.encode() not in old and _stripped(new, agent) != old:
        write_atomically(_original(repo, agent), old, mode=0o600)
    write_atomically(repo.path(name), new)
    if repo.ask("check-ignore", "--", name):
        return (
            f"added the guard and the edit hook to {name}. Git ignores it, so only you have them."
        )
    return f"added the guard and the edit hook to {name}. Commit it."


def _restored(repo: Repository, agent: str, data: bytes) -> bytes | None:
    if os.path.isfile(_original(repo, agent)):
        original = read_bytes(_original(repo, agent))
        if _edited(original, agent, with_hooks) == data:
            return original
    return _stripped(data, agent)


def _put_back(repo: Repository, agent: str, data: bytes | None) -> str:
    path = repo.path(SETTINGS[agent])
    if data is None and not os.path.islink(path):
        os.unlink(path)
        with suppress(OSError):  # It stays if it holds anything else.
            os.rmdir(os.path.dirname(path))
    else:
        write_atomically(path, b"{}\n" if data is None else data)
    _forget_original(repo, agent)
    return f"{agent}: removed the guard and the edit hook from {SETTINGS[agent]}"


def _stripped(data: bytes, agent: str) -> bytes | None:
    """The file without evalgit's hooks, or None if it held nothing else."""
    rest = _edited(data, agent, without_hooks)
    return None if rest.strip() == b"{}" else rest


def _edited(data: bytes | None, agent: str, edit: Callable[[str, str], str]) -> bytes:
    data = data or b""
    text = edit(decode(data, SETTINGS[agent]), agent)
    return text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")


def _original(repo: Repository, agent: str) -> str:
    return os.path.join(repo.git_dir, f"evalgit-settings-before-{agent}")


def _forget_original(repo: Repository, agent: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_original(repo, agent))
