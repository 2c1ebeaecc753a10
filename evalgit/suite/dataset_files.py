"""The files that hold datasets. Like a case file, one is no input, and agents never see it."""

import os
import posixpath
from hashlib import sha256

from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.base.limits import read_limited
from evalgit.git.listing import SUBMODULE, SYMLINK
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.case_files import public_case_files
from evalgit.suite.config import Privacy, config_of
from evalgit.suite.entries import Entry, Problem, Table
from evalgit.suite.stamps import fingerprint


def dataset_path(entry: Entry) -> str:
    return posixpath.normpath(entry.case.dataset or "")


def named_datasets(snapshot: Snapshot) -> set[str]:
    """Those of the public cases. If the cases cannot be read, each file stays an input."""
    try:
        files = public_case_files(snapshot, config_of(snapshot)).values()
    except EvalgitError:
        return set()
    return {dataset_path(entry) for file in files for entry in file.entries if entry.case.dataset}


def with_dataset(snapshot: Snapshot, entry: Entry, privacy: Privacy) -> Entry:
    """The entry with the rows of its file, and with what admission holds against them."""
    if entry.case.dataset is None or entry.rows is not None:
        return entry
    path = dataset_path(entry)
    if fault := _misplaced(snapshot, entry, path):
        return entry.holding(Table([], [Problem("refs", f"`dataset` names {path}, {fault}")]))

    def read(_: str, content: bytes) -> Table:
        from evalgit.suite.datasets import file_table

        return file_table(case, path, content, None if entry.private else privacy)

    case = replace(entry.case, validated_by_4gate=None)  # So that stamping reads nothing again.
    variant = fingerprint((case, privacy))[:16]
    if not entry.private:
        return entry.holding(snapshot.derive("datasets", Table, [path], read, variant)[path])
    content = read_limited(os.path.join(snapshot.repo.main_root, path), path)
    key = sha256(content).hexdigest() + variant
    lookup = snapshot.repo.cache.lookup
    return entry.holding(
        lookup("datasets", Table, [key], lambda _: [(key, read("", content))])[key]
    )


def _misplaced(snapshot: Snapshot, entry: Entry, path: str) -> str | None:
    if not layout.may_be_dataset(path):
        return f"but a dataset is a .csv, .tsv or .jsonl file under {layout.EVAL}/"
    if entry.private != path.startswith(layout.PRIVATE):
        return f"but {layout.PRIVATE} holds the datasets of private cases, and of no others"
    if entry.private:
        is_there = os.path.isfile(os.path.join(snapshot.repo.main_root, path))
        return None if is_there else "but there is no such file"
    if not (listed := snapshot.below(path).get(path)):
        if snapshot.kind == "worktree":
            return "which is no file that git would commit"
        return f"which is not in this {snapshot.kind}"
    return "which is a link" if listed.startswith((SYMLINK, SUBMODULE)) else None
