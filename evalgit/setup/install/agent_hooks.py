"""Putting the guard and the post-edit hook into agents' settings files, and taking them out."""

import codecs
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from evalgit.base.errors import EvalgitError
from evalgit.base.files import decode, locked, write_atomically
from evalgit.git.repository import Repository
from evalgit.guard.settings import switches
from evalgit.setup.install.agent_settings import (
    MARK,
    hook_settings,
    read_file,
    read_settings,
    with_hooks,
    without_hooks,
)
from evalgit.suite.agent_profiles import PROFILES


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
        for obstacle in _obstacles(repo, agent):
            yield f"{agent}: NOT GUARDED YET. {obstacle}"
        yield f"{agent}: {hook_settings(agent).AFTER_INSTALL}"
        if PROFILES[agent].hooks_from_main_checkout and repo.root != repo.main_root:
            yield f"{agent}: it reads the main checkout's hooks; install in {repo.main_root} too."


def uninstall(repo: Repository) -> list[str]:
    with locked(repo.common_dir):
        present = (a for a, each in PROFILES.items() if os.path.isfile(repo.path(each.hook_file)))
        found = {agent: read_file(repo, agent) or b"" for agent in present}
        restored = {a: _stripped(data, a) for a, data in found.items() if MARK.encode() in data}
        return [_put_back(repo, agent, data) for agent, data in restored.items()]


def _obstacles(repo: Repository, agent: str) -> Iterator[str]:
    profile = PROFILES[agent]
    if not profile.allows_bom and (read_file(repo, agent) or b"").startswith(codecs.BOM_UTF8):
        yield (
            f"It cannot read {profile.hook_file}, which starts with a byte order mark. "
            "Save the file as UTF-8 without BOM."
        )
    for name in sorted(switches(profile, read_settings(repo, agent) or {}, ())):
        yield f"`{name}` in {profile.hook_file} turns the guard off."


def _add(repo: Repository, agent: str) -> str:
    name, old = PROFILES[agent].hook_file, read_file(repo, agent)
    new = _edited(old, agent, with_hooks)
    if new == old:
        return f"already installed in {name}"
    write_atomically(repo.path(name), new)
    if repo.ask("check-ignore", "--", name):
        return (
            f"added the guard and the edit hook to {name}. Git ignores it, so only you have them."
        )
    return f"added the guard and the edit hook to {name}. Commit it."


def _put_back(repo: Repository, agent: str, data: bytes | None) -> str:
    path = repo.path(PROFILES[agent].hook_file)
    if data is None and not os.path.islink(path):
        os.unlink(path)
        with suppress(OSError):  # It stays if it holds anything else.
            os.rmdir(os.path.dirname(path))
    else:
        write_atomically(path, b"{}\n" if data is None else data)
    return f"{agent}: removed the guard and the edit hook from {PROFILES[agent].hook_file}"


def _stripped(data: bytes, agent: str) -> bytes | None:
    """The file without evalgit's hooks, or None if it held nothing else."""
    rest = _edited(data, agent, without_hooks)
    return None if rest.strip() == b"{}" else rest


def _edited(data: bytes | None, agent: str, edit: Callable[[str, str], str]) -> bytes:
    data = data or b""
    text = edit(decode(data, PROFILES[agent].hook_file), agent)
    return text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")
