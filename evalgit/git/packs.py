"""Writing git's pack and index files, as gitformat-pack(5) and gitformat-index(5) describe them.

git and libgit2 would compress each file into a loose object first, and read each copy again to
index it. That took longer than all the trials of a run.
"""

import os
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable
from hashlib import file_digest, sha1
from typing import BinaryIO, NamedTuple

_BLOB = 3
_LARGE = 1 << 31
_WORD = 0xFFFFFFFF


class Blob(NamedTuple):
    id: bytes
    size: int
    pack: str
    start: int  # Of its zlib stream.
    length: int

    def read(self) -> bytes:
        with open(self.pack, "rb") as file:
            file.seek(self.start)
            return zlib.decompress(file.read(self.length))

    def write_to(self, file: BinaryIO) -> None:
        file.write(self.read())


class Pack:
    """Uncompressed blobs, at `stem` plus .pack and .idx. The same files give the same `name`."""

    def __init__(self, folder: str, files: Iterable[tuple[str, bytes]]) -> None:
        self.stem = f"{folder}/{os.urandom(6).hex()}"
        self.blobs: dict[str, Blob] = {}
        path = f"{self.stem}.pack"
        stored: dict[bytes, Blob] = {}
        rows = []
        with open(path, "x+b") as file:
            offset = file.write(bytes(12))
            for name, content in files:
                oid = sha1(b"blob %d\0%b" % (len(content), content)).digest()
                if oid not in stored:
                    head, body = _heading(len(content)), zlib.compress(content, 0)
                    stored[oid] = Blob(oid, len(content), path, offset + len(head), len(body))
                    rows.append((oid, zlib.crc32(body, zlib.crc32(head)), offset))
                    offset += file.write(head) + file.write(body)
                self.blobs[name] = stored[oid]
            file.seek(0)
            file.write(struct.pack(">4sII", b"PACK", 2, len(rows)))
            file.seek(0)
            checksum = file_digest(file, "sha1").digest()
            file.write(checksum)
        self.name = f"pack-{checksum.hex()}"
        with open(f"{self.stem}.idx", "xb") as file:
            file.write(_pack_index(sorted(rows), checksum))


class Index:
    """The index of a clean checkout whose files all have one modification time."""

    def __init__(self, entries: Iterable[tuple[str, str, bytes, int]], modified: int) -> None:
        """Each entry is a path, a mode, a blob's id and its size."""
        self.extensions = b""
        self._times = struct.pack(">5I", 0, 0, modified, 0, 0)
        self._entries = []
        for path, mode, oid, size in sorted(entries, key=lambda entry: os.fsencode(entry[0])):
            name = os.fsencode(path)
            rest = struct.pack(">I20sH", size & _WORD, oid, min(len(name), 0xFFF)) + name
            padding = bytes(8 - (62 + len(name)) % 8)
            self._entries.append((path, int(mode, 8), rest + padding))

    def encode(self, inode: Callable[[str], int], user: int = 0, group: int = 0) -> bytes:
        pack, times = struct.Struct(">20s4I").pack, self._times
        entries = [
            pack(times, inode(path) & _WORD, mode, user, group) + rest
            for path, mode, rest in self._entries
        ]
        heading = struct.pack(">4sII", b"DIRC", 2, len(entries))
        return _sealed(b"".join([heading, *entries, self.extensions]))


def _heading(size: int) -> bytes:
    groups = [_BLOB << 4 | size & 15]
    size >>= 4
    while size:
        groups[-1] |= 128
        groups.append(size & 127)
        size >>= 7
    return bytes(groups)


def _pack_index(rows: list[tuple[bytes, int, int]], checksum: bytes) -> bytes:
    firsts = [oid[0] for oid, _, _ in rows]
    large = [offset for _, _, offset in rows if offset >= _LARGE]
    references = {offset: _LARGE | at for at, offset in enumerate(large)}
    parts = [
        struct.pack(">4s257I", b"\xfftOc", 2, *(bisect_right(firsts, n) for n in range(256))),
        *(oid for oid, _, _ in rows),
        *(crc.to_bytes(4) for _, crc, _ in rows),
        *(references.get(offset, offset).to_bytes(4) for _, _, offset in rows),
        *(offset.to_bytes(8) for offset in large),
    ]
    return _sealed(b"".join([*parts, checksum]))


def _sealed(content: bytes) -> bytes:
    return content + sha1(content).digest()
