"""Object ids, computed as git computes them, for content that git has not stored."""

import hashlib
import os

from evalgit.git.listing import Files, object_id


def hash_object(kind: str, content: bytes, like: str) -> str:
    """The id of an object, in the hash that made the id `like`."""
    digest = hashlib.sha1() if len(like) == 40 else hashlib.sha256()
    digest.update(f"{kind} {len(content)}\0".encode())
    digest.update(content)
    return digest.hexdigest()


def split_folder(files: Files) -> tuple[Files, dict[str, Files]]:
    """The files directly in a folder, and the contents of each subfolder."""
    direct: Files = {}
    folders: dict[str, Files] = {}
    for path, entry in files.items():
        name, slash, rest = path.partition("/")
        if slash:
            folders.setdefault(name, {})[rest] = entry
        else:
            direct[name] = entry
    return direct, folders


def tree_id(files: Files) -> str:
    """The id of the tree that holds these files, which must be at least one."""
    direct, folders = split_folder(files)
    rows = [(os.fsencode(name), entry[:6], object_id(entry)) for name, entry in direct.items()]
    # git sorts a folder as if its name ended in a slash.
    rows += [(os.fsencode(name) + b"/", "40000", tree_id(held)) for name, held in folders.items()]
    content = b"".join(
        b"%s %s\0%s" % (mode.encode(), name.removesuffix(b"/"), bytes.fromhex(child))
        for name, mode, child in sorted(rows)
    )
    return hash_object("tree", content, like=rows[0][2])
