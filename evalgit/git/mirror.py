"""A folder that outlives a run, and is brought up to date for the price of what differs."""

import fcntl
import os
import shutil
import stat
import time
from contextlib import suppress
from hashlib import sha256
from itertools import count

import msgspec
from msgspec import Struct

from evalgit.base.files import read_bytes
from evalgit.base.reaper import remove_tree
from evalgit.git import access

Stamp = tuple[int, int, int, int, int]

_KEPT_SECONDS = 14 * 86_400
# A file that changed this lately could change again within one tick of the file system's clock.
_SETTLED_NS = 2 * 10**9


class Contents(Struct, frozen=True):
    """What a mirror should hold, by path from its top. The folders above each are implied."""

    files: dict[str, str]  # With where to copy each from.
    links: dict[str, str]  # With their targets.
    folders: set[str] = set()


class Mirror:
    """No other mirror, of this process or another, has the same `top` until `release`."""

    def __init__(self, parent: str, name: str) -> None:
        """A later mirror with the same `name` starts from what this one leaves."""
        home = os.path.join(parent, f"evalgit-copies-{os.getuid()}")
        _make_private(home)
        _remove_abandoned(home)
        prefix = f"{home}/{sha256(os.fsencode(name)).hexdigest()[:12]}"
        for number in count():
            self.slot = f"{prefix}-{number}"  # Its user may put other things beside `top`.
            os.makedirs(self.slot, 0o700, exist_ok=True)
            if (lock := _lock(self.slot)) is not None:
                break
        self._lock: int | None = lock
        os.utime(self.slot)
        self.top = f"{self.slot}/files"
        self.stamps: dict[str, Stamp] = {}  # Of each file here, as `sync` left it.
        self.sources: dict[str, Stamp] = {}  # And of its source.

    def sync(self, contents: Contents) -> int:
        """Make it hold just this, all marked as unread. Gives the number of files copied."""
        folders = access.folders_of([*contents.files, *contents.links, *contents.folders])
        folders |= contents.folders
        found = self._clear(contents, folders)
        known, trusted = self._load(), {}
        settled = time.time_ns() - _SETTLED_NS
        for folder in sorted(folders - found.keys()):
            os.mkdir(f"{self.top}/{folder}")
        for path in contents.links.keys() - found.keys():
            os.symlink(contents.links[path], f"{self.top}/{path}")
        self.stamps, self.sources, copied = {}, {}, 0
        for path, source in contents.files.items():
            target, here, there = f"{self.top}/{path}", found.get(path), os.stat(source)
            self.sources[path] = original = stamp(there)
            is_current = here is not None and known.get(path) == (original, stamp(here))
            if not is_current:
                if here:
                    os.unlink(target)
                shutil.copyfile(source, target)
                os.chmod(target, stat.S_IMODE(there.st_mode))
                copied += 1
            if not here or not is_current or access.was_read(here):
                access.mark_unread(target, there.st_mtime_ns)
                here = os.lstat(target)
            self.stamps[path] = stamp(here)
            if there.st_ctime_ns < settled:
                trusted[os.fsencode(path)] = original, self.stamps[path]
        access.set_back(self.top, [*folders, *contents.links])
        with open(f"{self.slot}/stamps", "wb") as file:
            file.write(msgspec.msgpack.encode(trusted))
        return copied

    def release(self, *, keep: bool) -> None:
        if self._lock is not None:
            if not keep:
                remove_tree(self.slot)
                with suppress(OSError):
                    os.rmdir(os.path.dirname(self.slot))
            os.close(self._lock)
            self._lock = None

    def _clear(self, contents: Contents, folders: set[str]) -> dict[str, os.stat_result]:
        """Remove what should not be there, following no link, and describe the rest."""
        if os.path.islink(self.top) or not os.path.isdir(self.top):
            remove_tree(self.top)
            return {}
        found, pending = {"": os.lstat(self.top)}, [""]
        while pending:
            folder = pending.pop()
            if found[folder[:-1]].st_mode & 0o700 != 0o700:
                os.chmod(f"{self.top}/{folder}", 0o755)
            for entry in list(os.scandir(f"{self.top}/{folder}")):
                path = folder + entry.name
                if entry.is_symlink():
                    is_wanted = os.readlink(entry.path) == contents.links.get(path)
                elif entry.is_dir():
                    is_wanted = path in folders
                    pending += [f"{path}/"] * is_wanted
                else:
                    is_wanted = path in contents.files
                if is_wanted:
                    found[path] = entry.stat(follow_symlinks=False)
                elif not remove_tree(entry.path):
                    raise PermissionError(f"cannot remove {entry.path}")
        return found

    def _load(self) -> dict[str, tuple[Stamp, Stamp]]:
        try:
            kind = dict[bytes, tuple[Stamp, Stamp]]
            stored = msgspec.msgpack.decode(read_bytes(f"{self.slot}/stamps"), type=kind)
        except (OSError, msgspec.DecodeError):
            return {}
        return {os.fsdecode(path): stamps for path, stamps in stored.items()}


def stamp(found: os.stat_result) -> Stamp:
    """The change time is last: it shows any edit, but also a new hard link or access time."""
    return found.st_mtime_ns, found.st_size, found.st_ino, found.st_mode, found.st_ctime_ns


def _make_private(folder: str) -> None:
    """Its name can be guessed, so another user may have made it."""
    os.makedirs(folder, 0o700, exist_ok=True)
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a private folder of yours")


def _lock(folder: str) -> int | None:
    """None if another has it, or has just removed it. The lock ends with its process."""
    descriptor = None
    with suppress(BlockingIOError, FileNotFoundError):
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(descriptor), os.lstat(folder)):
            return descriptor
    if descriptor is not None:
        os.close(descriptor)
    return None


def _remove_abandoned(home: str) -> None:
    for name in os.listdir(home):
        with suppress(OSError):
            is_old = os.lstat(f"{home}/{name}").st_mtime < time.time() - _KEPT_SECONDS
            if is_old and (lock := _lock(f"{home}/{name}")) is not None:
                remove_tree(f"{home}/{name}")
                os.close(lock)
