"""Content that a digest names, but that a trial would not find on disk."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from evalgit.base.terminal import some
from evalgit.git.listing import SUBMODULE, Files
from evalgit.git.repository import Repository

# Git LFS allows no pointer outside these sizes, so most files are ruled out unopened.
_POINTER_SIZES = range(120, 1024)
_POINTER_START = b"version https://git-lfs.github.com/spec/"
_MOST_IN_A_COMMAND = 120  # Characters of paths. A long note is cut, and a command must not be.

Sizes = Mapping[str, int | None]  # None for what is not on disk.


class Gap(Struct, frozen=True, gc=False):
    kind: Literal["submodule", "pointer", "sparse"]
    module: str  # The submodule that holds it, with a final slash; empty for the project itself.
    name: str  # Its path in there.


def find_gaps(repo: Repository, entries: Files, sizes: Sizes) -> dict[str, list[Gap]]:
    """By bound path. A submodule is bound as a whole, so it has the gaps of all that it holds."""
    gaps = defaultdict(list)
    if repo.folder:  # A gap is named as git's commands name it.
        entries = {repo.to_top(path): entry for path, entry in entries.items()}
        sizes = {path: sizes.get(repo.from_top(path)) for path in entries}
    for path, gap in _gaps(repo.at(""), "", entries, sizes):
        gaps[repo.from_top(path)].append(gap)
    return dict(gaps)


def describe(gaps: list[Gap]) -> str:
    """The first kind of gap, with a command that touches nothing else and runs in any folder."""
    kind, module = gaps[0].kind, gaps[0].module
    names = [gap.name for gap in gaps if (gap.kind, gap.module) == (kind, module)]
    shown = some([module + name for name in names], 2)
    git = f'git -C "$(git rev-parse --show-toplevel)"/{shlex.quote(module)}' if module else "git"
    if kind == "sparse":
        return (
            f"its inputs {shown} are not checked out. Narrow `inputs`, or end the sparse checkout: "
            f"{git} sparse-checkout disable"
        )
    if kind == "pointer":
        return (
            f"its inputs {shown} are Git LFS pointers, not their content. "
            f"With Git LFS set up, run: {git} lfs pull"
        )
    # Named, since an update of a submodule that is there would move it off a person's commit.
    specs, *others = map(_pathspec, names)
    for other in others:
        if len(specs) + len(other) < _MOST_IN_A_COMMAND:
            specs += f" {other}"
    return (
        f"the submodule {shown} is not checked out. "
        f"Run: {git} submodule update --init --checkout --recursive {specs}"
    )


def is_checked_out(repo: Repository, submodule: str) -> bool:
    return os.path.exists(repo.path(f"{submodule}/.git"))


def _pathspec(name: str) -> str:
    is_plain = name[0].isalnum() and set(name).isdisjoint("*?[\\")
    return shlex.quote(f":/{name}" if is_plain else f":(top,literal){name}")


def _gaps(repo: Repository, module: str, entries: Files, sizes: Sizes) -> Iterator[tuple[str, Gap]]:
    small = []
    for name, entry in entries.items():
        if entry.startswith(SUBMODULE):
            if is_checked_out(repo, module + name):
                yield from ((name, gap) for gap in _gaps_inside(repo, f"{module}{name}/"))
            else:
                yield name, Gap("submodule", module, name)
        elif (size := sizes[name]) is None:
            yield name, Gap("sparse", module, name)
        elif size in _POINTER_SIZES:
            small.append(name)
    for name in _under_lfs(repo, module, small):
        if _is_pointer(repo.path(module + name)):
            yield name, Gap("pointer", module, name)


def _gaps_inside(repo: Repository, module: str) -> list[Gap]:
    listed = repo.ask("-C", f"./{module}", "ls-files", "--stage", "-z") or ""
    records = (record.partition("\t") for record in listed.split("\0")[:-1])
    entries = {name: entry for entry, _, name in records}
    sizes = {name: _size(repo.path(module + name)) for name in entries}
    return [gap for _, gap in _gaps(repo, module, entries, sizes)]


def _under_lfs(repo: Repository, module: str, names: list[str]) -> list[str]:
    """Elsewhere, the text of a pointer is the file's real content."""
    if not names:
        return []
    asking = ("-C", f"./{module}", "check-attr", "-z", "--stdin", "filter")
    fields = os.fsdecode(repo.git(*asking, stdin=os.fsencode("\0".join(names)))).split("\0")
    return [name for name, value in zip(fields[:-1:3], fields[2::3], strict=True) if value == "lfs"]


def _is_pointer(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(len(_POINTER_START)) == _POINTER_START
    except OSError:
        return False


def _size(path: str) -> int | None:
    try:
        return os.lstat(path).st_size
    except OSError:
        return None
