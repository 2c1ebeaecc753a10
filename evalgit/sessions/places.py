"""Where transcripts are kept, and which of them are this repository's."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from evalgit.base.errors import EvalgitError
from evalgit.base.files import read_bytes
from evalgit.git.repository import Repository
from evalgit.sessions.readers.lines import unreadable

_SUFFIXES = (".jsonl", ".ndjson")
_SANDBOX = re.compile(r"/evalgit-[0-9a-f]{12}(/|$)")
_COMPARED_CHARACTERS = 60  # Claude Code shortens long folder names.


def usual_folders() -> list[str]:
    """Claude Code's, Codex's and Gemini CLI's."""
    home = os.path.expanduser("~")
    return [
        os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude", "projects"),
        os.path.join(os.environ.get("CODEX_HOME") or f"{home}/.codex", "sessions"),
        os.path.join(os.environ.get("GEMINI_CLI_HOME") or home, ".gemini", "tmp"),
    ]


def is_sandbox(folder: str) -> bool:
    """Whether evalgit itself started the agent there, for a trial or as a judge."""
    return bool(_SANDBOX.search(folder))


def files_under(path: str) -> list[str]:
    """The file itself, or the transcripts at any depth in a folder."""
    if os.path.isfile(path):
        return [path]
    files = list(_walk(path))
    transcripts = _transcripts(files)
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
        claude, codex, gemini = usual_folders()
        starts = tuple(_letters(root)[:_COMPARED_CHARACTERS] for root in self._roots)
        for project in _entries(claude):
            if _letters(os.path.basename(project)).startswith(starts):
                yield from _transcripts(_entries(project))
        if _entries(codex):
            yield from _transcripts(list(_walk(codex)))
        for project in _entries(gemini):
            if self.hold(_gemini_root(project)):
                yield from _transcripts(_entries(os.path.join(project, "chats")))

    def _reaches_a_root(self, folder: str) -> bool:
        while folder not in self._roots:
            if folder == os.path.dirname(folder) or os.path.lexists(f"{folder}/.git"):
                return False
            folder = os.path.dirname(folder)
        return True


def gemini_folder(transcript: str) -> str:
    """Gemini CLI records where it was started beside its transcripts, and not in them."""
    return _gemini_root(os.path.dirname(os.path.dirname(transcript)))


def _gemini_root(project: str) -> str:
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            return os.fsdecode(read_bytes(os.path.join(project, ".project_root"))).strip()
    except OSError as error:
        raise unreadable(error) from None
    return ""


def _letters(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", name)


def _transcripts(files: list[str]) -> list[str]:
    return [file for file in files if file.lower().endswith(_SUFFIXES)]


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise unreadable(error) from None


def _walk(top: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise unreadable(error)

    for folder, _, names in os.walk(top, onerror=refuse):
        yield from (os.path.join(folder, name) for name in sorted(names))
