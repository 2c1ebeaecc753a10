"""Finding sessions, and summing each up with no model."""

import os
import stat
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, json
from msgspec.structs import replace

from evalgit.agents.transcripts import (
    MAX_LINE_BYTES,
    Event,
    Header,
    Lines,
    folder_named_in,
    unreadable,
)
from evalgit.base.errors import EvalgitError
from evalgit.base.notices import notify
from evalgit.base.terminal import count, some
from evalgit.git.repository import Repository
from evalgit.sessions import places, readers
from evalgit.sessions.chat import conversations
from evalgit.sessions.records import Summary
from evalgit.sessions.signs import with_corrections
from evalgit.suite.agent_profiles import PROFILES

T = TypeVar("T")
_Files = dict[str, os.stat_result]


class _Identity(Struct):
    header: Header | None


class _Reading(Struct):
    summaries: list[Summary]
    long_lines: int


def find_sessions(
    repo: Repository, paths: Sequence[str] = (), since: float | None = None
) -> list[Summary]:
    """The sessions under `paths`, or else this repository's, newest first."""
    worktrees = None if paths else places.Worktrees(repo)
    named = (file for path in paths for file in places.files_under(os.path.realpath(path)))
    files = _with_content(worktrees.candidates() if worktrees else named)
    headers = {
        path: header
        for path, header in _headers(repo, files).items()
        if _is_wanted(path, header, worktrees) and (since is None or files[path].st_mtime >= since)
    }
    readings = _cached(
        repo,
        "session-summaries",
        _Reading,
        {path: files[path] for path in headers},
        lambda path: _read(path, headers[path], files[path].st_mtime),
    )
    if cut := [path for path, reading in readings.items() if reading.long_lines]:
        notify(f"Skipped lines of over {MAX_LINE_BYTES >> 20} MB in {some(cut)}.")
    summaries = sorted((one for each in readings.values() for one in each.summaries), key=_age)
    newest = {one.digest or one.id: one for one in summaries if one.turns}  # A copy counts once.
    recent = (each for each in newest.values() if since is None or each.at >= since)
    return sorted(recent, key=_age, reverse=True)


def read_events(summary: Summary) -> Iterator[Event]:
    if summary.offset is None:
        return with_corrections(readers.events(summary.source, Lines(summary.path)))
    # The file may have been rewritten since, with another conversation in that place.
    readings = (Lines(summary.path, summary.offset), Lines(summary.path))
    for events in chain.from_iterable(map(conversations, readings)):
        if _digest(events) == summary.digest:
            return with_corrections(iter(events))
    return iter(())


def is_in_place(summary: Summary) -> bool:
    """Whether its file is still there. A plain chat's may since have been given to another."""
    if not os.path.exists(summary.path):
        return False
    return not summary.is_chat_file or summary.digest in digests_as_it_grew(summary.path)


def digests_as_it_grew(path: str) -> Iterator[str]:
    """The digest that a chat file had after each of its events."""
    return islice(_running_digests(readers.events("chat", Lines(path))), 1, None)


class ChatIds:
    """The id for a chat file's score. Its own comes from its path, which proves little."""

    def __init__(self, scored: Iterable[Summary]) -> None:
        chats = [each for each in scored if each.is_chat_file]
        self._scored = {each.digest: each for each in chats}
        self._taken = {each.id for each in chats}

    def assign(self, session: Summary) -> Summary:
        """A chat that grew keeps the id of its score, and never takes that of another chat's."""
        if not session.is_chat_file:
            return session
        for digest in digests_as_it_grew(session.path):
            earlier = self._scored.get(digest)
            if earlier and (earlier.path == session.path or not is_in_place(earlier)):
                del self._scored[digest]
                return replace(session, id=earlier.id)
        if session.id in self._taken:
            return replace(session, id=f"{session.id}-{session.digest[:8]}")
        return session


def _age(summary: Summary) -> tuple[float, int, str]:
    return summary.at, summary.turns, summary.path


def _with_content(paths: Iterable[str]) -> _Files:
    try:
        found = {path: os.stat(path) for path in paths}
    except OSError as error:
        raise unreadable(error) from None
    return {path: s for path, s in found.items() if stat.S_ISREG(s.st_mode) and s.st_size}


def _headers(repo: Repository, files: _Files) -> dict[str, Header]:
    found = _cached(
        repo, "session-headers", _Identity, files, lambda path: _Identity(readers.identify(path))
    )
    if unknown := [path for path, identity in found.items() if identity.header is None]:
        agents = ", ".join(each.title for each in PROFILES.values())
        problem = (
            f"{count(len(unknown), 'file')} could not be parsed as a transcript: {some(unknown)}. "
            f"evalgit reads UTF-8 JSON lines from {agents}, or with "
            '{"role": ..., "content": ...} or {"messages": [...]} on each line.'
        )
        if len(unknown) == len(files):
            raise EvalgitError(problem)
        notify(problem)
    return {path: identity.header for path, identity in found.items() if identity.header}


def _is_wanted(path: str, header: Header, worktrees: places.Worktrees | None) -> bool:
    folder = header.folder
    if header.folder_file:
        folder = folder_named_in(os.path.join(os.path.dirname(path), header.folder_file))
    if header.is_side_file or places.is_sandbox(folder):
        return False
    return worktrees is None or worktrees.hold(folder)


def _read(path: str, header: Header, modified: float) -> _Reading:
    lines = Lines(path)

    def summary(events: Iterable[Event], id: str, digest: str) -> Summary:
        seen: Counter[str] = Counter()
        for event in with_corrections(iter(events)):
            seen[event.kind] += 1
            seen["correction"] += event.correction
            seen["rejection"] += event.rejected
        return Summary(
            id=id,
            source=header.source,
            path=path,
            at=max(0, min(lines.last_activity() or modified, modified)),
            turns=seen["person"],
            corrections=seen["correction"],
            interruptions=seen["interruption"],
            rejections=seen["rejection"],
            digest=digest,
        )

    found = []
    if header.is_collection:
        for events in conversations(lines):
            digest = _digest(events)
            found.append(replace(summary(events, f"chat-{digest}", digest), offset=lines.offset))
    else:
        id = header.id or f"{Path(path).stem}-{zlib.crc32(os.fsencode(path)):08x}"
        digest = _digest(readers.events("chat", Lines(path))) if header.source == "chat" else ""
        found.append(summary(readers.events(header.source, lines), id, digest))
    return _Reading(found, lines.too_long)


def _digest(events: Iterable[Event]) -> str:
    return deque(_running_digests(events), maxlen=1).pop()


def _running_digests(events: Iterable[Event]) -> Iterator[str]:
    """The digest of no events, and then that after each."""
    digest = sha256()
    yield digest.hexdigest()[:16]
    for event in events:
        digest.update(json.encode(event))
        yield digest.hexdigest()[:16]


def _cached(
    repo: Repository, table: str, kind: type[T], files: _Files, derive: Callable[[str], T]
) -> dict[str, T]:
    paths = {
        f"{status.st_size} {status.st_mtime_ns} {path}": path for path, status in files.items()
    }
    found = repo.cache.lookup(
        table, kind, paths, lambda missing: ((key, derive(paths[key])) for key in missing)
    )
    return {paths[key]: value for key, value in found.items()}
