"""Which sources have had their draft, wherever that case is now.

The suite alone cannot say: a promoted case may be on another branch.
"""

import os

from evalgit import layout
from evalgit.cases.private import protect_private
from evalgit.cases.suite import Suite, location
from evalgit.curation.tiers import was_discarded
from evalgit.files import write_atomically
from evalgit.git.repository import Repository

_FOLDER = layout.PRIVATE + "harvested/"


class Harvested:
    def __init__(self, suite: Suite) -> None:
        self._repo = suite.snapshot.repo
        self._ids = suite.entries.keys()
        self._sources = {entry.case.source for entry in suite.entries.values()}

    def has(self, case_id: str, source: str) -> bool:
        return (
            case_id in self._ids
            or source in self._sources
            or os.path.exists(location(self._repo, _FOLDER + case_id))
            or was_discarded(self._repo, case_id, source)
        )


def remember(repo: Repository, case_id: str) -> None:
    protect_private(repo)
    write_atomically(location(repo, _FOLDER + case_id), b"")
