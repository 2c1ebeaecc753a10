"""New repositories that owe nothing to the user's own git set-up."""

import os

import pygit2
from pygit2.enums import ConfigLevel

# In the repository's own config, so that they hold for whoever works in it.
_SETTINGS = {
    "commit.gpgSign": "false",
    "tag.gpgSign": "false",
    "core.autocrlf": "false",
    "core.trustctime": "false",  # Setting access times back must not make git read the files.
    "core.fsmonitor": "false",
    "core.hooksPath": ".git/hooks",
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "gc.auto": "0",
    "maintenance.auto": "false",
}


def new_repository(root: str, purpose: str) -> pygit2.Repository:
    """An empty repository on `main`, with an identity named after its purpose."""
    for level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
        pygit2.settings.search_path[level] = ""
    repo = pygit2.init_repository(root, initial_head="main")
    identity = {"user.name": f"evalgit {purpose}", "user.email": f"{purpose}@example.invalid"}
    for name, value in (identity | _SETTINGS).items():
        repo.config[name] = value
    return repo
