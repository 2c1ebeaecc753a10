"""Input sets as reports hold them, and what has changed since."""

from codecs import BOM_UTF8
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256

import msgspec
from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.base.limits import read_limited
from evalgit.base.terminal import printable
from evalgit.evidence.changed_uses import ChangedUse
from evalgit.evidence.input_sets import LARGE_FOLDER, InputSet
from evalgit.evidence.reports import RecordedInputs, Report, Result
from evalgit.git.listing import Files, list_tree, object_id
from evalgit.git.objects import split_folder, tree_id
from evalgit.git.patterns import pattern
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot

_TREE = "040000 "
_MOST_COMPARED = 200


class Changes(Struct, frozen=True):
    case: bool = False
    settings: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    used: tuple[ChangedUse, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.edited, *self.added, *self.removed, *(each.path for each in self.used))


def record_inputs(
    repo: Repository, inputs: InputSet, words: Mapping[str, str], used: Container[str] = ()
) -> RecordedInputs:
    """`used` holds further files whose words are to be kept with this set."""
    recorded: Files = {}

    def visit(prefix: str, files: Files) -> None:
        direct, folders = split_folder(files)
        recorded.update((printable(prefix + name), entry) for name, entry in direct.items())
        for name, held in folders.items():
            if len(held) > LARGE_FOLDER and _takes_whole(inputs, prefix + name):
                tree = tree_id(held)
                recorded[printable(f"{prefix}{name}/")] = _TREE + tree
                _remember(repo, tree, held)
            else:
                visit(f"{prefix}{name}/", held)

    visit("", inputs.files)
    own = {
        printable(path): words[path]
        for path in sorted(words)
        if path in inputs.files or path in used
    }
    listings = {printable(path): inputs.listings[path] for path in sorted(inputs.listings)}
    return RecordedInputs(dict(sorted(recorded.items())), inputs.settings, listings, own)


def uncommitted_words(
    worktree: Snapshot, sets: Iterable[InputSet], used: Iterable[str] = ()
) -> dict[str, str]:
    """What lets a review tell a fix from a blank line, for files that git may never store."""
    repo, files = worktree.repo, {path for inputs in sets for path in inputs.files}.union(used)
    edited = repo.ask("diff-index", "--name-only", "-z", "HEAD", "--") if files else ""
    paths = sorted(files & worktree.untracked.union(map(repo.from_top, (edited or "").split("\0"))))
    words = {}
    for path in paths[:_MOST_COMPARED]:
        with suppress(EvalgitError, OSError):  # Such as a submodule.
            words[path] = _words(read_limited(repo.path(path), path))
    return words


def recorded_settings(report: Report, result: Result) -> dict[str, str]:
    sets = _recorded(report, result.inputs) or []
    return {name: value for inputs in sets for name, value in inputs.settings.items()}


def recorded_files(report: Report, result: Result) -> Files:
    """A large folder is one entry, whose path ends in a slash."""
    sets = _recorded(report, result.inputs) or []
    return {path: entry for inputs in sets for path, entry in inputs.files.items()}


def _recorded(report: Report, names: Iterable[str]) -> list[RecordedInputs] | None:
    try:
        return [msgspec.json.decode(report.inputs[name], type=RecordedInputs) for name in names]
    except (KeyError, ValueError):
        return None


def _words_in(snapshot: Snapshot, path: str) -> str:
    return _words(dict(snapshot.read([path]))[path] if path in snapshot.below(path) else b"")


def _words(content: bytes) -> str:
    return sha256(b" ".join(content.removeprefix(BOM_UTF8).split())).hexdigest()[:16]


class Comparison:
    """Names what differs between recorded and current inputs, once for each pair of them."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._known: dict[object, Changes] = {}
        self._contents = cache(self._list_folder)

    def changes(
        self, report: Report, result: Result, tested: str, sets: Iterable[InputSet]
    ) -> Changes:
        current = {inputs.name: inputs for inputs in sets}
        gone = [name for name in result.inputs if name not in current]
        new = [inputs for name, inputs in current.items() if name not in result.inputs]
        # Only what differs, so that cases with files of their own share the rest of the work.
        key = *gone, "", *(inputs.name for inputs in new)
        if key not in self._known:
            self._known[key] = self._compare(report, gone, new)
        found = self._known[key]
        # A file that moves between two sets of one case is neither added nor removed.
        kept = [inputs.files for name, inputs in current.items() if name in result.inputs]
        added, removed = (
            tuple([path for path in paths if not any(path in files for files in kept)])
            for paths in (found.added, found.removed)
        )
        is_edited = not tested.startswith(result.tested)
        return Changes(is_edited, found.settings, found.edited, added, removed)

    def only_space(
        self, report: Report, result: Result, now: Snapshot, paths: list[str], used: Files
    ) -> bool:
        """Whether these files say what they said for that trial. False if that cannot be told."""
        old = _recorded(report, result.inputs)
        if old is None or len(paths) > _MOST_COMPARED:
            return False
        before = {path: entry for inputs in old for path, entry in inputs.files.items()}
        for folder in [path for path in before if path.endswith("/")]:
            if any(path.startswith(folder) for path in paths):
                self._unfold(folder, before, {})
        before |= used
        words = {path: text for inputs in old for path, text in inputs.words.items()}
        try:
            return all(
                (words.get(path) or self._stored_words(before.get(path))) == _words_in(now, path)
                for path in paths
            )
        except EvalgitError:
            return False

    def _stored_words(self, entry: str | None) -> str:
        return _words(self._repo.git("cat-file", "blob", object_id(entry)) if entry else b"")

    def _compare(self, report: Report, gone: list[str], new: list[InputSet]) -> Changes:
        if (old := _recorded(report, gone)) is None:
            return Changes()
        before = {path: entry for inputs in old for path, entry in inputs.files.items()}
        after = {printable(path): entry for inputs in new for path, entry in inputs.files.items()}
        for folder in [path for path in before if path.endswith("/")]:
            self._unfold(folder, before, after)
        before = {path: id for inputs in old for path, id in inputs.listings.items()} | before
        after = {printable(p): id for inputs in new for p, id in inputs.listings.items()} | after
        was = {name: value for inputs in old for name, value in inputs.settings.items()}
        now = {name: value for inputs in new for name, value in inputs.settings.items()}
        return Changes(
            settings=tuple(sorted({name for name, _ in was.items() ^ now.items()})),
            edited=tuple(
                sorted(path for path in before if after.get(path, before[path]) != before[path])
            ),
            added=tuple(sorted(after.keys() - before.keys())),
            removed=tuple(sorted(before.keys() - after.keys())),
        )

    def _unfold(self, folder: str, before: Files, after: Files) -> None:
        """Put a folder on the same footing on both sides: as its files if they can be had."""
        held = {path[len(folder) :]: after[path] for path in after if path.startswith(folder)}
        now = _TREE + tree_id(held) if held else None
        was = None if now == before[folder] else self._contents(object_id(before[folder]))
        if was is not None:
            del before[folder]
            before.update((printable(folder + name), entry) for name, entry in was.items())
            return
        for side in (before, after):  # Another set may name a file of the folder too.
            for path in [path for path in side if path.startswith(folder) and path != folder]:
                del side[path]
        if now:
            after[folder] = now

    def _list_folder(self, tree: str) -> Files | None:
        if remembered := self._repo.cache.lookup("folders", Files, [tree], lambda _: ()):
            return remembered[tree]
        try:
            return list_tree(self._repo, tree) if tree.isalnum() else None
        except EvalgitError:
            return None


def _takes_whole(inputs: InputSet, folder: str) -> bool:
    patterns = map(pattern, inputs.patterns)
    is_within = not folder.startswith("..")
    return is_within and any(each.matches(f"{folder}/\0") for each in patterns if not each.negated)


def _remember(repo: Repository, tree: str, files: Files) -> None:
    """git does not have the tree of a folder that was tested but never committed."""
    repo.cache.lookup("folders", Files, [tree], lambda _: [(tree, files)])
