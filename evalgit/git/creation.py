"""New repositories that owe nothing to the user's own git set-up."""

import os
from pathlib import Path

import pygit2
from pygit2.enums import ConfigLevel

_ORIGIN = "origin.git"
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


def add_origin(repo: pygit2.Repository) -> None:
    """A remote inside the git folder, level with `main`. `origin_settings` says where it is."""
    commit = repo.head.target
    repo.references.create("refs/remotes/origin/main", commit)
    repo.references.create("refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    files = {
        "HEAD": "ref: refs/heads/main\n",
        "config": "[core]\nbare = true\nhooksPath = hooks\n[receive]\nautogc = false\n",
        "refs/heads/main": f"{commit}\n",
        "objects/info/alternates": "../../objects\n",
    }
    for name, text in files.items():
        path = Path(repo.path, _ORIGIN, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def forgetting(commit: str) -> str:
    """A script that removes every trace of a commit, unless a ref here or in origin leads to it."""
    holders = f"for-each-ref --count=1 --contains {commit}"
    return f"""set -e
        origin="$(git rev-parse --git-common-dir)/{_ORIGIN}"
        [ -z "$(git {holders} || echo unknown)" ] || exit 0
        [ -z "$(git --git-dir="$origin" {holders})" ] || exit 0
        refs=$(git for-each-ref --format='%(refname)' refs/heads refs/remotes)
        for ref in HEAD $refs; do
            ! git reflog exists "$ref" || git reflog expire --expire=now "$ref"
        done
        git repack -adq --window=0
        git prune"""


def origin_settings(top: str) -> bytes:
    """For the config of a copy at `top`. A relative address would fail in a linked worktree."""
    address = f"{top}/.git/{_ORIGIN}".replace("\\", "\\\\").replace('"', '\\"')
    return os.fsencode(
        f'[remote "origin"]\n\turl = "{address}"\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n'
        '[branch "main"]\n\tremote = origin\n\tmerge = refs/heads/main\n'
    )
