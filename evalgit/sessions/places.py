"""Where transcripts are kept, and which of them are this repository's."""

import os
import re
from collections.abc import Iterator

from evalgit.agents.transcripts import jsonl, walk
from evalgit.base.errors import EvalgitError
from evalgit.git.repository import Repository
from evalgit.sessions.readers import READERS
from evalgit.suite.agent_profiles import PROFILES

_SANDBOX = re.compile(r"/evalgit-[0-9a-f]{12}(/|$)")


def usual_folders() -> dict[str, str]:
    return {
        agent: os.path.join(PROFILES[agent].user_folder(), reader.FOLDER)
        for agent, reader in READERS.items()
    }


def is_sandbox(folder: str) -> bool:
    """Whether evalgit itself started the agent there, for a trial or as a judge."""
    return bool(_SANDBOX.search(folder))


def files_under(path: str) -> list[str]:
    """The file itself, or the transcripts at any depth in a folder."""
    if os.path.isfile(path):
        return [path]
    files = list(walk(path))
    transcripts = jsonl(files)
    if not transcripts and any(not os.path.basename(file).startswith(".") for file in files):
        raise EvalgitError(f"no file in {path} is a transcript: none is named *.jsonl")
    return transcripts


class Worktrees:
    def __init__(self, repo: Repository) -> None:
        listed = repo.text("worktree", "list", "--porcelain").split("\n")
        roots = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        self._roots = {os.path.realpath(root) for root in (repo.root, *roots)}
        self._held: dict[str, bool] = {}

    def hold(self, folder: str) -> bool:
        """Whether a folder is in one of them, and not in another repository inside it."""
        if folder not in self._held:
            self._held[folder] = (
                os.path.isabs(folder)
                and "\0" not in folder
                and self._reaches_a_root(os.path.realpath(folder))
            )
        return self._held[folder]

    def candidates(self) -> Iterator[str]:
        """The files in the usual folders that may be theirs. A file's header has the last word."""
        for agent, folder in usual_folders().items():
            yield from READERS[agent].candidates(folder, self._roots, self.hold)

    def _reaches_a_root(self, folder: str) -> bool:
        while folder not in self._roots:
            if folder == os.path.dirname(folder) or os.path.lexists(f"{folder}/.git"):
                return False
            folder = os.path.dirname(folder)
        return True
