"""The suites below the top of a repository. git is asked only when a call may reach one."""

import os
from collections.abc import Iterator
from functools import cache

from evalgit.base.errors import EvalgitError
from evalgit.suite import layout


@cache  # The guard is a process for one call.
def nested_suites(top: str) -> list[str]:
    from evalgit.git.repository import Repository
    from evalgit.git.snapshot import Snapshot
    from evalgit.suite.discovery import find_suites

    try:
        suites = find_suites(Snapshot.of_worktree(Repository(top)))
    except EvalgitError:
        return []
    return [suite.repo.folder for suite in suites if suite.repo.folder]


def names_in_suites(name: str, top: str) -> Iterator[str]:
    """A path from the top, and then from the root of each suite whose `Eval/` holds it."""
    yield name
    for folder in filter(None, layout.holders(name)):
        # A worktree that the call has yet to add cannot be asked.
        if not os.path.isdir(top) or folder in nested_suites(top):
            yield name[len(folder) :]
