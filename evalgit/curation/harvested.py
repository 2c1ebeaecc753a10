"""Which sources have had their draft, wherever that case is now.

The suite alone cannot say: a promoted case may be on another branch.
"""

import os
import shlex
from typing import Any

from evalgit.base.errors import EvalgitError, Unsaved
from evalgit.base.files import rescue, write_atomically
from evalgit.base.terminal import command
from evalgit.curation.adding import Added, add_cases
from evalgit.curation.tiers import was_discarded
from evalgit.git.repository import Repository
from evalgit.suite import layout
from evalgit.suite.loading import Suite, location
from evalgit.suite.private import protect_private
from evalgit.yamlio.writing import as_text, render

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


def add_draft(repo: Repository, fields: dict[str, Any]) -> Added:
    try:
        return add_cases(repo, [fields], public=False)[0]
    except (EvalgitError, OSError) as error:
        draft = render(as_text(fields)).encode()
        advice = rescue(draft, lambda file: f"{command('case', 'add')} < {shlex.quote(file)}")
        raise Unsaved(f"{error}. {advice}") from None


def remember(repo: Repository, case_id: str) -> None:
    protect_private(repo)
    write_atomically(location(repo, _FOLDER + case_id), b"")
