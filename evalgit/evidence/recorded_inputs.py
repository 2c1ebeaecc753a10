"""Input sets as reports hold them, and what has changed since."""

from collections.abc import Iterable
from functools import cache

import msgspec
from msgspec import Struct

from evalgit.errors import EvalgitError
from evalgit.evidence.digests import InputSet
from evalgit.evidence.reports import RecordedInputs, Report, Result
from evalgit.git.listing import Files, list_tree, object_id
from evalgit.git.objects import split_folder, tree_id
from evalgit.git.patterns import pattern
from evalgit.git.repository import Repository
from evalgit.terminal import printable

# A smaller folder is listed file by file, which names a cause even in a shallow clone.
_LARGE_FOLDER = 32
_TREE = "040000 "


class Changes(Struct, frozen=True):
    case: bool = False
    settings: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


def record_inputs(repo: Repository, inputs: InputSet) -> RecordedInputs:
    recorded: Files = {}

    def visit(prefix: str, files: Files) -> None:
        direct, folders = split_folder(files)
        recorded.update((printable(prefix + name), entry) for name, entry in direct.items())
        for name, held in folders.items():
            if len(held) > _LARGE_FOLDER and _takes_whole(inputs, prefix + name):
                tree = tree_id(held)
                recorded[printable(f"{prefix}{name}/")] = _TREE + tree
                _remember(repo, tree, held)
            else:
                visit(f"{prefix}{name}/", held)

    visit("", inputs.files)
    return RecordedInputs(dict(sorted(recorded.items())), inputs.settings)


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
        return msgspec.structs.replace(self._known[key], case=not tested.startswith(result.tested))

    def _compare(self, report: Report, gone: list[str], new: list[InputSet]) -> Changes:
        try:
            old = [msgspec.json.decode(report.inputs[name], type=RecordedInputs) for name in gone]
        except (KeyError, ValueError):
            return Changes()
        before = {path: entry for inputs in old for path, entry in inputs.files.items()}
        after = {printable(path): entry for inputs in new for path, entry in inputs.files.items()}
        for folder in [path for path in before if path.endswith("/")]:
            self._unfold(folder, before, after)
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
        for name in held:
            del after[folder + name]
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
    return any(each.matches(f"{folder}/\0") for each in patterns if not each.negated)


def _remember(repo: Repository, tree: str, files: Files) -> None:
    """git does not have the tree of a folder that was tested but never committed."""
    repo.cache.lookup("folders", Files, [tree], lambda _: [(tree, files)])
