"""Throwaway repositories that hold the snapshot under test, one for each trial."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from evalgit.base.errors import EvalgitError, TrialError
from evalgit.base.processes import Processes, Stopped
from evalgit.base.reaper import remove_tree
from evalgit.git import access
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot

if TYPE_CHECKING:
    from evalgit.git.template import Contents, Template


class Sandbox:
    """`top` is the repository, `root` the suite's folder, and `scratch` an empty private one."""

    def __init__(
        self,
        folder: "_Folder",
        template: "Template",
        source: Repository,
        contents: "Contents | None",
    ) -> None:
        self.contents = contents
        self._template = template
        self._folder = folder
        self.source = source
        self.lost_links = set(map(source.from_top, template.lost_links))
        self.repointed_links = {
            source.from_top(link): target for link, target in template.repointed_links.items()
        }
        self.as_built = template._root  # A repository with the same files, which nobody changes.
        self.top = os.path.join(folder.path, "project")
        self.root = os.path.normpath(os.path.join(self.top, source.folder))
        self.scratch = os.path.join(folder.path, "scratch")

    @cached_property
    def records_reads(self) -> bool:
        return access.records_reads(self.scratch)

    @property
    def of_tree(self) -> list[str]:
        """The files and links that came from the tree under test."""
        return [*map(self.source.from_top, self._template.of_tree)]

    def held(self, path: str) -> bool:
        """Whether this file was there at the start."""
        return self._template.has_file(self.source.to_top(path))

    def files_read(self) -> tuple[list[str], list[str]]:
        """Those from the tree under test, and those from another workspace."""
        template = self._template
        of_tree, of_workspace = (
            sorted(access.read_among(self.top, filter(template.has_file, paths)))
            for paths in (template.of_tree, template.of_workspace)
        )
        return [*map(self.source.from_top, of_tree)], [*map(self.source.from_top, of_workspace)]

    def history_was_read(self) -> bool:
        return bool(access.read_among(self.top, self._template.content_packs))

    def remove(self) -> None:
        self._folder.remove()

    def keep(self) -> str:
        """Spare `root` and return it. `scratch` may hold credentials, so it still goes."""
        if remove_tree(self.scratch):
            self._folder.keep()
        return self.root


class Sandboxes:
    """The sandboxes of one run. Any thread may make one."""

    def __init__(
        self,
        snapshot: Snapshot,
        processes: Processes,
        withheld: Callable[[str], bool],
        edits: Mapping[str, bytes | None] | None = None,
        contents: "Contents | None" = None,
    ) -> None:
        """`edits` gives files another content, or None for none, in the sandbox's history too."""
        self._repo = repo = snapshot.repo
        self._edits = {repo.to_top(path): content for path, content in (edits or {}).items()}
        self._withheld = lambda path: withheld(repo.from_top(path))
        self._processes = processes
        self._contents = contents
        self._folders: list[_Folder] = []
        self._closed = False
        self._lock = threading.Lock()
        self._template: Template | TrialError | None = None
        self._building = threading.Lock()

    def make(self) -> Sandbox:
        template = self._shared_template()
        with self._filling() as folder:
            sandbox = Sandbox(folder, template, self._repo, self._contents)
            os.mkdir(sandbox.scratch, 0o700)
            template.copy_to(sandbox.top, self._processes)
            os.makedirs(sandbox.root, exist_ok=True)  # All that it held may be withheld.
        return sandbox

    def close(self) -> None:
        """Remove all that was not kept, and make no more."""
        with self._lock:
            self._closed = True
        for folder in self._folders:
            folder.remove()

    def _shared_template(self) -> "Template":
        from evalgit.git.template import Template

        with self._building:
            if self._template is None:
                try:
                    with self._filling() as folder:
                        self._template = Template(
                            self._repo,
                            folder.path,
                            self._check,
                            self._withheld,
                            self._edits,
                            self._contents,
                        )
                except TrialError as error:
                    self._template = error
        if isinstance(self._template, TrialError):
            raise TrialError(str(self._template), public=self._template.public)
        return self._template

    @contextmanager
    def _filling(self) -> Iterator["_Folder"]:
        """A new folder, which stays only if the block succeeds."""
        with self._lock:
            self._check()
            folder = _Folder(self._processes, self._repo.top)
            self._folders.append(folder)
        try:
            yield folder
            self._check()
        except BaseException as error:
            folder.remove()
            if not isinstance(error, OSError | EvalgitError):
                raise
            self._check()
            raise TrialError.quoting("cannot make a sandbox", error) from None

    def _check(self) -> None:
        if self._closed or self._processes.stopping.is_set():
            raise Stopped


@contextmanager
def scratch_folder(processes: Processes) -> Iterator[str]:
    """An empty private folder outside any repository."""
    folder = _Folder(processes)
    try:
        yield folder.path
    finally:
        folder.remove()


class _Folder:
    """A temporary folder that does not outlive this process unless it is kept."""

    def __init__(self, processes: Processes, project: str | None = None) -> None:
        self.path = os.path.join(_temporary_root(project), f"evalgit-{os.urandom(6).hex()}")
        self._watchdog = processes.watchdog
        self._kept = False
        try:
            self._watchdog.hold(self.path)
            os.mkdir(self.path, 0o700)
        except OSError as error:
            self._watchdog.release(self.path)
            public = f"cannot make a temporary folder: {error.strerror}"
            raise TrialError(f"cannot make {self.path}: {error.strerror}", public=public) from None

    def keep(self) -> None:
        self._kept = True
        self._watchdog.release(self.path)

    def remove(self) -> None:
        if not self._kept and remove_tree(self.path):
            self._watchdog.release(self.path)


def _temporary_root(project: str | None) -> str:
    """Agents load the rules of the folders above them, so no repository may be among those."""
    import tempfile

    for name in (os.environ.get("TMPDIR") or tempfile.gettempdir(), "/tmp", "/var/tmp"):
        folder = Path(os.path.realpath(name))
        above = (folder, *folder.parents)
        inside = any(str(each) == project or os.path.lexists(each / ".git") for each in above)
        if not inside and os.access(folder, os.W_OK):
            return str(folder)
    raise TrialError.plain(
        "no temporary folder lies outside a repository; set TMPDIR to one that does"
    )
