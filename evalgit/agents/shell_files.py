"""The files that a reading command of Codex's names."""

import glob
import os
from collections.abc import Iterator
from itertools import pairwise

from evalgit.agents.shell_reads import Pipeline, pipelines, tool_of

_TAKE_A_VALUE = {
    **dict.fromkeys(("head", "tail"), ("-n", "-c", "--lines", "--bytes")),
    "nl": tuple(f"-{letter}" for letter in "bdfhilnsvw"),
    "sed": ("-n",),  # Its script comes next.
}
_MOST_COMPARED = 1 << 18


def named_paths(command: str, folder: str) -> Iterator[str]:
    """Where it runs, and all that exists and that one of its words could name."""
    for pipeline, here in _with_folders(command, folder):
        yield here
        for program, *words in pipeline.stages:
            if program not in ("echo", "printf"):
                yield from (path for word in words for path in _expand(word, here))


def unread(command: str, folder: str, output: str) -> list[int]:
    """The places in `reads(command)` of what was skipped, or lacked a file.

    The exit code cannot tell, since it is that of the last program alone.
    """
    done: list[bool] = []
    succeeded: bool | None = True  # None: only the output can show what the shell did next.
    for pipeline, here in _with_folders(command, folder):
        runs: bool | None = True
        if pipeline.after in ("&&", "||"):
            runs = None if succeeded is None else succeeded == (pipeline.after == "&&")
        files = [path for words in pipeline.stages for path in _files(words, here)]
        found = all(map(os.path.isfile, files))
        if runs is None and files and found:
            runs = any(_is_shown(path, output) for path in files)
        if runs:
            succeeded = _succeeds(pipeline.stages[-1], here)
        if any(map(tool_of, pipeline.stages)):
            done.append(found and runs is not False)
    return [place for place, was_done in enumerate(done) if not was_done]


def _with_folders(command: str, folder: str) -> Iterator[tuple[Pipeline, str]]:
    for pipeline in pipelines(command):
        yield pipeline, folder
        if len(pipeline.stages) == 1 and pipeline.stages[0][0] == "cd":
            folder = _entered(pipeline.stages[0], folder) or folder


def _entered(words: list[str], folder: str) -> str | None:
    return next(filter(os.path.isdir, _expand(words[-1] if words[1:] else "~", folder)), None)


def _succeeds(words: list[str], folder: str) -> bool | None:
    if words[0] == "cd":
        return bool(_entered(words, folder))
    if tool_of(words) in ("Grep", "Glob"):
        return None
    return all(map(os.path.isfile, _files(words, folder)))


def _files(words: list[str], folder: str) -> list[str]:
    """What a program that prints files is given. One that does not exist is an empty name."""
    if tool_of(words) != "Read":
        return []
    valued = _TAKE_A_VALUE.get(words[0], ())
    return [
        path
        for before, word in pairwise(words)
        if not word.startswith("-") and before not in valued
        for path in _expand(word, folder) or [""]
    ]


def _expand(word: str, folder: str) -> list[str]:
    word = os.path.expanduser(word)
    if os.path.exists(path := os.path.join(folder, word)):
        return [path]
    return [os.path.join(folder, found) for found in glob.glob(word, root_dir=folder)]


def _is_shown(path: str, output: str) -> bool:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            lines = {line.strip() for line in file.read(_MOST_COMPARED).splitlines()} - {""}
    except OSError:
        return False
    return not lines or any(line in output for line in lines)
