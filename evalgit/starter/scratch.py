"""The demo's repository and remote, which owe nothing to the user's own git set-up."""

import os
import sys
import tempfile
from collections.abc import Mapping

import pygit2
from pygit2.enums import ConfigLevel

from evalgit.errors import EvalgitError
from evalgit.files import write_atomically

_REMOTE = "remote.git"
# In the repository's own config, so that they still hold when the user explores it.
_SETTINGS = {
    "user.name": "evalgit demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "push.gpgSign": "false",
    "push.default": "simple",
    "core.autocrlf": "false",
    "core.hooksPath": ".git/hooks",
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "branch.main.remote": "origin",
    "branch.main.merge": "refs/heads/main",
}


def claim_folder(folder: str | None) -> str:
    """The absolute path of an empty folder: this one, or a new temporary one."""
    if folder is None:
        return tempfile.mkdtemp(prefix="evalgit-demo-")
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise EvalgitError(f"{folder} is in use; the demo needs a new or empty folder")
    root = os.path.abspath(folder)
    if not folder:
        raise EvalgitError("the folder's name is empty; give one, or leave it out")
    os.makedirs(root, exist_ok=True)
    return root


def create_repository(root: str, files: Mapping[str, str]) -> None:
    """A repository that holds these files, uncommitted, and its bare remote."""
    for level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
        pygit2.settings.search_path[level] = ""
    try:
        repo = pygit2.init_repository(root, initial_head="main", origin_url=f"./{_REMOTE}")
        for name, value in _SETTINGS.items():
            repo.config[name] = value
        remote = pygit2.init_repository(os.path.join(root, _REMOTE), True, initial_head="main")
        remote.config["core.hooksPath"] = "hooks"
    except (pygit2.GitError, UnicodeError) as error:
        raise EvalgitError(f"cannot make a repository in {root}: {error}") from None
    for path, text in {**files, ".gitignore": f"/{_REMOTE}/\n"}.items():
        write_atomically(os.path.join(root, path), text.encode(), sync=False)


def environment() -> dict[str, str]:
    """The user's environment without their git settings, and with this Python first on PATH."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        "PYTHONUNBUFFERED": "1",  # Keeps stdout and stderr in order in one pipe.
    }
