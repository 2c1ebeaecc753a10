"""Writes that a kill, a full disk or a second process cannot leave half done."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from evalgit.errors import EvalgitError


def read_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise EvalgitError(f"{name}:{line}: this is not UTF-8 text; save it as UTF-8") from None


def write_atomically(path: str, data: bytes, *, mode: int | None = None, sync: bool = True) -> None:
    """Replace a file in one step. It keeps its permissions unless `mode` gives others."""
    path = os.path.realpath(path)
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if mode is None and os.path.exists(path):
            mode = os.stat(path).st_mode & 0o7777
        with open(scratch, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        os.replace(scratch, path)
    except OSError as error:
        raise EvalgitError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(scratch)


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Wait for, and hold, the lock on a folder. It leaves no file and dies with the process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
