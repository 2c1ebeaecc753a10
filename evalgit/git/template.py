"""The repository that is built once for a run, and of which each sandbox is a plain copy."""

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Protocol

import pygit2
from pygit2.enums import FileMode

from evalgit.base.errors import EvalgitError, TrialError
from evalgit.base.processes import Deadline, Processes, describe_exit
from evalgit.base.reaper import remove_tree
from evalgit.git import access
from evalgit.git.creation import add_origin, new_repository, origin_settings
from evalgit.git.listing import SUBMODULE, SYMLINK
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot

# Files are stored as they were checked out, so no attribute may convert them again.
_AS_THEY_ARE = "* -text -eol -filter -ident -working-tree-encoding\n"
_REFRESH_SECONDS = 600
_AGE_NS = 5 * 10**9
_EXECUTABLE = "100755"


class Contents(Protocol):
    """What a sandbox holds, where that is not just the tree. Paths start at the suite's root."""

    commit: str | None
    folder: str | None
    history: Repository

    @property
    def view(self) -> Collection[str] | None:
        """What comes from the tree under test. It lies over the commit or folder."""

    def hidden(self, workspace: Snapshot) -> set[str]: ...


class Template:
    def __init__(
        self,
        source: Repository,
        root: str,
        check: Callable[[], None],
        withheld: Callable[[str], bool],
        edits: Mapping[str, bytes | None],
        contents: Contents | None = None,
    ) -> None:
        """Fill the empty folder `root`. `check` raises when the work is no longer wanted."""
        self._suite = source
        self.source = source = source.at("")
        self.lost_links: set[str] = set()  # They lead to something that the sandbox lacks.
        self.repointed_links: dict[str, str] = {}  # They were absolute; with their new targets.
        self._root = root
        self._check = check
        self._withheld = withheld
        self._folders: list[str] = []
        self._files: dict[str, str] = {}
        self._links: dict[str, str] = {}
        removed = {path for path, content in edits.items() if content is None}
        self._take(source, removed, contents.view if contents else None)
        self.of_tree = [*self._files, *self._links]
        if contents and (contents.commit or contents.folder):
            self._lay_under(contents)
        self.of_workspace = [*(self._files.keys() | self._links.keys()) - set(self.of_tree)]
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

    def has_file(self, path: str) -> bool:
        return path in self._files

    def copy_to(self, root: str, processes: Processes) -> None:
        os.mkdir(root)
        modified = time.time_ns() - _AGE_NS
        for folder in self._folders:
            os.mkdir(f"{root}/{folder}")
        for path, mode in self._files.items():
            self._check()
            _copy(f"{self._root}/{path}", f"{root}/{path}", mode)
            # git reads a file again at every `status` if it is as new as the index.
            access.mark_unread(f"{root}/{path}", modified)
        for path, target in self._links.items():
            os.symlink(target, f"{root}/{path}")
        with open(f"{root}/.git/config", "ab") as config:
            config.write(origin_settings(root))
        _refresh_index(root, processes)
        access.set_back(root, self._files)

    def _take(self, source: Repository, removed: set[str], view: Collection[str] | None) -> None:
        entries = [entry for entry in _entries(source) if not self._withheld(entry[0])]
        if view is not None:
            wanted = {Path(self._suite.to_top(path)) for path in view}
            # A submodule stands for the files in it.
            kept = [each for each in entries if not wanted.isdisjoint(_with_folders(each[:1]))]
            removed = removed | {path for path, _, _ in {*entries} - {*kept}}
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

    def _lay_under(self, contents: Contents) -> None:
        """Add the files of a commit or a folder, wherever the tree's own leave room."""
        suite = self._suite
        if contents.commit and not contents.history.resolve(contents.commit):
            raise TrialError.plain(
                f"`workspace` is pinned to {contents.commit[:12]}, which this clone lacks. "
                f"Fetch it: git fetch origin {contents.commit}"
            )
        if contents.commit:
            workspace = Snapshot.of_commit(contents.history, contents.commit)
            files = workspace.at("").below("")
            files = {suite.from_top(path): entry for path, entry in files.items()}
        else:
            workspace = Snapshot.of_worktree(suite).at(f"{suite.to_top(contents.folder or '')}/")
            files = workspace.below("")
        hidden, is_own = contents.hidden(workspace), self._withheld
        taken, folders = {*self._files, *self._links}, set(self._folders)
        wanted = {
            name: path
            for name, entry in files.items()
            if name not in hidden and not entry.startswith(SUBMODULE)
            if (path := suite.to_top(name)) not in folders and not is_own(path)
            if taken.isdisjoint(map(str, _with_folders([path])))
            if {"..", ".git"}.isdisjoint(path.lower().split("/"))
        }
        self._folders = sorted(folders | access.folders_of(wanted.values()) - {""})
        for folder in self._folders:
            os.makedirs(f"{self._root}/{folder}", exist_ok=True)
        for name, content in workspace.read(wanted):
            self._check()
            path, mode = wanted[name], files[name][:6]
            if mode == SYMLINK:
                self._links[path] = os.fsdecode(content)
                os.symlink(content, os.fsencode(f"{self._root}/{path}"))
            else:
                self._files[path] = mode
                with open(f"{self._root}/{path}", "xb") as file:
                    file.write(content)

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
        commit = repo.create_commit("HEAD", author, author, "Initial commit\n", tree, [])
        add_origin(repo)
        # Packs are far cheaper to copy than a file for each object. The tree's blobs get their
        # own, whose access time shows that git has read content.
        of_tree = set(self.of_tree)
        blobs = {entry.id for entry in index if entry.path in of_tree}
        self.content_packs = _pack(repo, blobs)
        _pack(repo, {commit, tree, *repo.odb} - blobs)
        for loose in Path(repo.path, "objects").glob("??"):
            remove_tree(str(loose))
        repo.free()


def _pack(repo: pygit2.Repository, objects: set[pygit2.Oid]) -> list[str]:
    """The path of the new pack, unless there was nothing to put in it."""
    folder = Path(repo.path, "objects/pack")
    before = set(folder.glob("*.pack"))
    if objects:
        builder = pygit2.PackBuilder(repo)
        for each in objects:
            builder.add(each)
        builder.write(str(folder))
    return [f".git/objects/pack/{path.name}" for path in set(folder.glob("*.pack")) - before]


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
