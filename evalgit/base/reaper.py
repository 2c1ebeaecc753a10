"""The watchdog child, which cleans up when evalgit is killed and cannot.

It is run as a script, with no site packages. Each record on stdin adds (`+`) or withdraws (`-`)
a process group (`number=mark`) or a folder (an absolute path), and ends in a NUL.
"""

import os
import sys

# Each child gets its own value, and what it starts inherits that.
MARK = "EVALGIT_CHILD"

_ATTEMPTS = 5
_DYING_SECONDS = 0.1  # A killed process may close its pipe a moment before it lets go of a lock.


def end_strays(marks: set[str]) -> None:
    """Kill the descendants that left their group. Only Linux's /proc can find them."""
    import signal
    from contextlib import suppress

    wanted = {f"{MARK}={mark}".encode() for mark in marks}
    for name in os.listdir("/proc") if marks and os.path.isdir("/proc") else ():
        with suppress(OSError, ValueError), open(f"/proc/{int(name)}/environ", "rb") as file:
            if not wanted.isdisjoint(file.read().split(b"\0")):
                os.kill(int(name), signal.SIGKILL)


def remove_tree(path: str) -> bool:
    """Remove a folder whatever the permissions in it, following no link. True if it is gone."""
    # A process that is being killed may still add a file, so one pass is not always enough.
    for _ in range(_ATTEMPTS):
        if not os.path.lexists(path):
            break
        _remove_once(path)
    return not os.path.lexists(path)


def _remove_once(top: str) -> None:
    from contextlib import suppress

    folders = []
    pending = [(top, os.path.isdir(top) and not os.path.islink(top))]
    while pending:
        path, is_folder = pending.pop()
        with suppress(OSError):
            if not is_folder:
                os.unlink(path)
                continue
            folders.append(path)
            os.chmod(path, 0o700)
            with os.scandir(path) as entries:
                pending += [(each.path, each.is_dir(follow_symlinks=False)) for each in entries]
    for folder in reversed(folders):
        with suppress(OSError):
            os.rmdir(folder)


def _watch() -> set[bytes]:
    """What is still registered when the pipe closes."""
    held: set[bytes] = set()
    partial = b""
    while chunk := sys.stdin.buffer.read(1 << 16):
        *records, partial = (partial + chunk).split(b"\0")
        for record in records:
            (held.add if record.startswith(b"+") else held.discard)(record[1:])
    return held


def _reap(held: set[bytes]) -> None:
    import signal
    from contextlib import suppress

    groups = dict(each.decode().split("=") for each in held if not os.path.isabs(each))
    for group in groups:
        with suppress(OSError):
            os.killpg(int(group), signal.SIGKILL)
    end_strays(set(groups.values()))
    for folder in filter(os.path.isabs, held):
        _remove_unless_taken(os.fsdecode(folder))


def _remove_unless_taken(folder: str) -> None:
    """A mirror's folder is free once its process is dead, so the next run may have locked it."""
    import fcntl
    import time

    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        remove_tree(folder)
        return
    for _ in range(_ATTEMPTS):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_DYING_SECONDS)
            continue
        except OSError:
            pass  # This file system has no locks.
        remove_tree(folder)
        break
    os.close(descriptor)


if __name__ == "__main__":
    _reap(_watch())
