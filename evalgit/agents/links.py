"""Refusing a trial whose rules, skills or settings lie behind a link that cannot be followed."""

import shlex
import threading
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from evalgit.base.errors import TrialError
from evalgit.evidence.agent_files import agent_files, agent_patterns
from evalgit.git.snapshot import Snapshot
from evalgit.suite.guidance import imported_names
from evalgit.suite.refs import select_inputs

if TYPE_CHECKING:
    from evalgit.git.sandbox import Sandbox


class LinkCheck:
    """For the sandboxes of one run, which all hold the same files."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._loaded: set[str] | None = None
        self._lock = threading.Lock()

    def require_loadable(self, sandbox: "Sandbox") -> None:
        for link in sorted({*sandbox.lost_links, *sandbox.repointed_links}):
            if not self._loads(sandbox, link):
                continue
            # It would work, but digests stop at an absolute link, so a pass would never go stale.
            if target := sandbox.repointed_links.get(link):
                mend = shlex.join(["ln", "-sfn", "--", target, link])
                raise TrialError.plain(
                    f"{self._agent} loads {link}, which is an absolute link, so a change to its "
                    f"target would leave no case stale. Make it relative: {mend}"
                )
            raise TrialError.plain(
                f"{self._agent} loads {link}, which is a link to something outside the project or "
                "ignored by git, so the trial would run without it. Put a copy in its place, or "
                "add the link to .gitignore to test without it"
            )

    def _loads(self, sandbox: "Sandbox", link: str) -> bool:
        with self._lock:
            if self._loaded is None:
                self._loaded = _loaded_paths(Snapshot.of_worktree(sandbox.source), self._agent)
        # A submodule is listed in place of the files in it.
        path = PurePosixPath(link)
        return any(str(each) in self._loaded for each in (path, *path.parents))


def _loaded_paths(snapshot: Snapshot, agent: str) -> set[str]:
    """Not the programs that settings name: a linked `.venv` must not stop every case."""
    rules = [path for path in agent_files(snapshot, agent) if path.lower().endswith(".md")]
    imports = (snapshot.trace(name)[1] for name in imported_names(snapshot, rules))
    return set(rules).union(
        select_inputs(snapshot, agent_patterns(agent, snapshot.repo.folder)), *imports
    )
