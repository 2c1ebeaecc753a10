"""The demo's repository and remote, which owe nothing to the user's own git set-up."""

import os
import sys
import tempfile
from collections.abc import Mapping

import pygit2

from evalgit.base.errors import EvalgitError
from evalgit.base.files import write_atomically
from evalgit.git.creation import new_repository

_REMOTE = "remote.git"
# In the repository's own config, so that they still hold when the user explores it.
_SETTINGS = {
    "push.gpgSign": "false",
    "push.default": "simple",
    "branch.main.remote": "origin",
    "branch.main.merge": "refs/heads/main",
}


def claim_folder(folder: str | None) -> str:
    """The absolute path of an empty folder: this one, or a new temporary one."""
    if folder is None:
        return tempfile.mkdtemp(prefix="evalgit-demo-")
    root = os.path.realpath(folder)
    if os.path.lexists(root) and (not os.path.isdir(root) or os.listdir(root)):
        raise EvalgitError(f"{root} is in use; the demo needs a new or empty folder")
    os.makedirs(root, exist_ok=True)
    return root


def create_repository(root: str, files: Mapping[str, str], message: str) -> None:
    """A repository with these files as its first commit, and its empty bare remote."""
    for path, text in {**files, ".gitignore": f"/{_REMOTE}/\n"}.items():
        write_atomically(os.path.join(root, path), text.encode(), sync=False)
    try:
        repo = new_repository(root, "demo")
        repo.remotes.create("origin", f"./{_REMOTE}")
        for name, value in _SETTINGS.items():
            repo.config[name] = value
        remote = pygit2.init_repository(os.path.join(root, _REMOTE), True, initial_head="main")
        remote.config["core.hooksPath"] = "hooks"
    except (pygit2.GitError, UnicodeError) as error:
        raise EvalgitError(f"cannot make a repository in {root}: {error}") from None
    repo.index.add_all()
    repo.index.write()
    author = repo.default_signature
    repo.create_commit("HEAD", author, author, f"{message}\n", repo.index.write_tree(), [])


def environment() -> dict[str, str]:
    """The user's environment without their git settings, and with this Python first on PATH."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        "PYTHONUNBUFFERED": "1",  # Keeps stdout and stderr in order in one pipe.
    }
