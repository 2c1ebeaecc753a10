"""Another repository's commits, as trees that are quick to copy. Nothing in them is run."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

LINK = "120000"
# What is large and has no part in the suite stands as its object id, so that it still changes
# exactly when the real one does.
_MOST_BYTES = 100_000
_RECORDINGS = re.compile(r"(.*?\bcassettes)/")
_NEVER_PARSED = (".py", ".yaml", ".png", ".svg", ".lock")


class History:
    def __init__(self, source, folder, count):
        """The last `count` first-parent commits of a path or URL, after the one before them."""
        self._repository = Path(source).resolve()
        if not self._repository.exists():
            clone = ["git", "clone", "-q", "--bare", f"--depth={count + 1}", "--", source, folder]
            subprocess.run(clone, check=True)
            self._repository = folder
        listed = self._git("rev-list", "--first-parent", f"-{count + 1}", "HEAD")
        self.commits = listed.decode().split()[::-1]
        self._blobs = {}

    def tree(self, commit):
        """The mode and id of each file and link, and the id of each folder."""
        files, folders = {}, {}
        for line in self._git("ls-tree", "-rtz", commit).split(b"\0")[:-1]:
            about, path = line.decode(errors="surrogateescape").split("\t", 1)
            mode, kind, oid = about.split()
            if kind == "tree":
                folders[path] = oid
            elif kind == "blob":
                files[path] = (mode, oid)
        return files, folders

    def contents(self, oids):
        if wanted := sorted(set(oids) - self._blobs.keys()):
            self._blobs |= {oid: oid.encode() for oid in wanted}
            sizes = self._git("cat-file", "--batch-check", lines=wanted).decode().splitlines()
            small = [
                (words[0], int(words[2]))
                for words in map(str.split, sizes)
                if words[1] == "blob" and int(words[2]) <= _MOST_BYTES
            ]
            stream, end = self._git("cat-file", "--batch", lines=[oid for oid, _ in small]), -1
            for oid, size in small:
                start = stream.index(b"\n", end + 1) + 1
                end = start + size
                self._blobs[oid] = stream[start:end]
        return self._blobs

    def text(self, oid):
        return self.contents([oid])[oid].decode(errors="replace")

    def _git(self, *arguments, lines=()):
        return subprocess.run(
            ["git", "-C", self._repository, *arguments],
            input="".join(f"{line}\n" for line in lines).encode(),
            stdout=subprocess.PIPE,
            check=True,
        ).stdout


def folded(files, folders):
    """With one file for each folder of recorded HTTP calls, which no case reads."""
    kept = {}
    for path, entry in files.items():
        if data := _RECORDINGS.match(path):
            kept[f"{data[1]}/folded"] = ("100644", folders[data[1]])
        else:
            kept[path] = entry
    return kept


def check_out(history, root, old, new):
    for path in old.keys() - (same := {path for path in old if old[path] == new.get(path)}):
        (root / path).unlink()
        with suppress(OSError):
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()
    changed = {path: new[path] for path in new.keys() - same}
    contents = history.contents(
        oid
        for path, (mode, oid) in changed.items()
        if mode == LINK or not path.endswith(_NEVER_PARSED)
    )
    for path, (mode, oid) in changed.items():
        file = root / path
        if not file.resolve().is_relative_to(root.resolve()) or ".git" in path.lower().split("/"):
            raise ValueError(f"{path} is not a file of the project")
        file.parent.mkdir(parents=True, exist_ok=True)
        if mode == LINK:
            file.symlink_to(contents[oid].decode())
        else:
            file.write_bytes(contents.get(oid, oid.encode()))
            file.chmod(int(mode[3:], 8))
