"""The repository that is built once for a run, and of which each sandbox is a plain copy."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from evalgit.base.errors import EvalgitError
from evalgit.base.processes import Deadline, Processes, describe_exit
from evalgit.base.reaper import remove_tree
from evalgit.git.creation import new_repository
from evalgit.git.listing import SUBMODULE, SYMLINK
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot

# Files are stored as they were checked out, so no attribute may convert them again.
_AS_THEY_ARE = "* -text -eol -filter -ident -working-tree-encoding\n"
_REFRESH_SECONDS = 600
_EXECUTABLE = "100755"


class Template:
    def __init__(
        self,
        source: Repository,
        root: str,
        check: Callable[[], None],
        withheld: Callable[[str], bool],
        edits: Mapping[str, bytes | None],
    ) -> None:
        """Fill the empty folder `root`. `check` raises when the work is no longer wanted."""
        self.source = source
        self.lost_links: set[str] = set()  # They lead to something that the sandbox lacks.
        self.repointed_links: dict[str, str] = {}  # They were absolute; with their new targets.
        self._root = root
        self._check = check
        self._withheld = withheld
        self._folders: list[str] = []
        self._files: dict[str, str] = {}
        self._links: dict[str, str] = {}
        removed = {path for path, content in edits.items() if content is None}
        self._take(source, removed)
        for path in edits.keys() & self._files.keys():
            Path(root, path).write_bytes(edits[path] or b"")
        self._repoint_absolute_links()
        self._drop_escaping_links()
        self.lost_links.update(filter(self._is_broken_here, self._links))
        try:
            self._commit()
        except (pygit2.GitError, ValueError) as error:
            raise EvalgitError(str(error)) from None
        for folder, _, names in os.walk(f"{root}/.git"):
            self._folders.append(os.path.relpath(folder, root))
            self._files.update((f"{self._folders[-1]}/{name}", "") for name in names)

    def copy_to(self, root: str, processes: Processes) -> None:
        os.mkdir(root)
        for folder in self._folders:
            os.mkdir(f"{root}/{folder}")
        for path, mode in self._files.items():
            self._check()
            _copy(f"{self._root}/{path}", f"{root}/{path}", mode)
        for path, target in self._links.items():
            os.symlink(target, f"{root}/{path}")
        _refresh_index(root, processes)

    def _take(self, source: Repository, removed: set[str]) -> None:
        entries = [entry for entry in _entries(source) if not self._withheld(entry[0])]
        if removed:
            entries = _without(entries, removed, source)
        folders = set()
        for path, mode, _ in entries:
            folder = path if mode == SUBMODULE else path.rpartition("/")[0]
            while folder and folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        self._folders = sorted(folders)
        for folder in self._folders:
            os.mkdir(f"{self._root}/{folder}")
        for path, mode, target in entries:
            self._check()
            if mode == SYMLINK:
                self._links[path] = target
                os.symlink(target, f"{self._root}/{path}")
            elif mode != SUBMODULE:
                if not os.path.lexists(source.path(path)):
                    raise EvalgitError(
                        f"{path} is tracked but not on disk. "
                        "If this is a sparse checkout, run `git sparse-checkout disable`."
                    )
                self._files[path] = mode
                _copy(source.path(path), f"{self._root}/{path}", mode)

    def _repoint_absolute_links(self) -> None:
        """One that leads to a file of the project now leads to the sandbox's copy."""
        project = os.path.realpath(self.source.root)
        held = {".", *self._folders, *self._files}
        for path, target in self._links.items():
            if not os.path.isabs(target):
                continue
            real = os.path.realpath(target)
            if os.path.relpath(real, project) in held:
                relative = os.path.relpath(real, os.path.dirname(f"{project}/{path}"))
                self._links[path] = self.repointed_links[path] = relative
                os.unlink(f"{self._root}/{path}")
                os.symlink(relative, f"{self._root}/{path}")

    def _drop_escaping_links(self) -> None:
        """What lies outside is not under test, and a write through the link would reach it."""
        real = {path: Path(os.path.realpath(f"{self._root}/{path}")) for path in self._links}
        for path, target in real.items():
            if os.path.isabs(self._links[path]) or not target.is_relative_to(self._root):
                os.unlink(f"{self._root}/{path}")
                del self._links[path]
                self.lost_links.add(path)

    def _is_broken_here(self, link: str) -> bool:
        return not os.path.exists(f"{self._root}/{link}") and os.path.exists(self.source.path(link))

    def _commit(self) -> None:
        repo = new_repository(self._root, "sandbox")
        Path(repo.path, "info").mkdir(exist_ok=True)
        Path(repo.path, "info/attributes").write_text(_AS_THEY_ARE)
        index = repo.index
        for path, mode in sorted((self._files | dict.fromkeys(self._links, SYMLINK)).items()):
            self._check()
            blob = repo.create_blob_fromworkdir(path)
            index.add(pygit2.IndexEntry(path, blob, FileMode(int(mode, 8))))
        tree = index.write_tree()
        index.write()
        author = repo.default_signature
        repo.create_commit("HEAD", author, author, "Initial commit\n", tree, [])
        # One pack is far cheaper to copy than a file for each object.
        repo.pack()
        for loose in Path(repo.path, "objects").glob("??"):
            remove_tree(str(loose))
        repo.free()


def _without(
    entries: list[tuple[str, str, str]], removed: set[str], source: Repository
) -> list[tuple[str, str, str]]:
    """A link goes with the file that it leads to, or with the last file of its folder."""
    kept = [entry for entry in entries if entry[0] not in removed]
    gone = _with_folders(removed) - _with_folders(path for path, _, _ in kept)
    targets = {Path(os.path.realpath(source.root), path) for path in gone}
    return [
        (path, mode, target)
        for path, mode, target in kept
        if mode != SYMLINK or Path(os.path.realpath(source.path(path))) not in targets
    ]


def _with_folders(paths: Iterable[str]) -> set[Path]:
    return {each for path in map(Path, paths) for each in (path, *path.parents)}


def _entries(repo: Repository, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    """Each path with its mode and, for a symlink, its target. Submodules are opened."""
    snapshot = Snapshot.of_worktree(repo)
    files = snapshot.below("")
    targets = dict(snapshot.read(path for path in files if files[path].startswith(SYMLINK)))
    for path, entry in files.items():
        if prefix and path in snapshot.untracked:
            continue
        yield prefix + path, entry[:6], os.fsdecode(targets.get(path, b""))
        if entry.startswith(SUBMODULE) and os.path.lexists(repo.path(f"{path}/.git")):
            yield from _entries(Repository(repo.path(path)), f"{prefix}{path}/")


def _copy(source: str, target: str, mode: str) -> None:
    def create(path: str, flags: int) -> int:
        return os.open(path, flags, 0o755 if mode == _EXECUTABLE else 0o644)

    with open(source, "rb", buffering=0) as old, open(target, "xb", opener=create) as new:
        shutil.copyfileobj(old, new)


def _refresh_index(root: str, processes: Processes) -> None:
    """Record the copies' times, without which git's plumbing takes every file for changed."""
    env = {
        "PATH": processes.environment.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_DIR": f"{root}/.git",
    }
    child = processes.start(("git", "update-index", "--refresh"), root, env)
    try:
        finished = child.finish(Deadline(_REFRESH_SECONDS))
    finally:
        child.close()
    if finished.code:
        raise EvalgitError(f"git update-index {describe_exit(finished)}")
