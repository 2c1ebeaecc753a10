"""What became of the suites of a base: moved, removed, or declared test data."""

from contextlib import suppress

from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.gate.weakening.record import Weakening
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.discovery import find_suites, is_suite, possible_suites, suite_name
from evalgit.suite.loading import board_folders, load_suite


def removed_suites(
    later: Snapshot, base: str, suites: list[Snapshot] | None = None
) -> list[Weakening]:
    """One for each suite of the commit `base` that is gone, with its reason if one is on record.

    `base` is where the comparison starts, as `fork_point` gives it. `suites` are those of
    `later`, if the caller has found them.
    """
    if base == later.commit:
        return []
    suites = find_suites(later) if suites is None else suites
    earlier = Snapshot.of_commit(later.repo, base)
    if {"", *possible_suites(earlier)} <= {suite.repo.folder for suite in suites}:
        return []  # The usual push is spared a listing of the base's reports.
    if not (gone := _follow(earlier, suites)[1]):
        return []
    from evalgit.gate.weakening.reasons import reasons_between

    reasons = reasons_between(later.repo, base, later.commit or "HEAD")
    found = (_removal(later.at(folder)) for folder in gone)
    return [replace(each, reason=reasons.get(each.id)) for each in found]


def earlier_folder(later: Snapshot, base: str) -> str:
    """Where the base has this suite."""
    earlier, folder = Snapshot.of_commit(later.repo, base), later.repo.folder
    if any(map(layout.is_case_file, earlier.below(layout.EVAL))) and is_suite(earlier, folder):
        return folder
    return _follow(earlier, find_suites(later))[0].get(folder, folder)


def _follow(earlier: Snapshot, suites: list[Snapshot]) -> tuple[dict[str, str], list[str]]:
    """The old folder of each suite that moved, and the folders of those that are gone.

    A suite went to the new one that has most of its cases. What that lacks is then reviewed.
    """
    before, after = (
        {each.repo.folder: each for each in side} for side in (find_suites(earlier), suites)
    )
    left = {folder: _contents(before[folder]) for folder in before.keys() - after.keys()}
    new = {folder: _contents(after[folder]) for folder in after.keys() - before.keys() if left}
    overlaps = sorted((-len(left[was] & new[now]), was, now) for was in left for now in new)
    moved: dict[str, str] = {}
    for shared, was, now in overlaps:
        if shared and was in left and now not in moved:
            moved[now] = was
            del left[was]
    return moved, sorted(folder for folder, held in left.items() if held)


def _contents(suite: Snapshot) -> set[str]:
    """The ids of its cases and boards. Files that cannot be read stand for themselves."""
    boards = set(board_folders(suite))
    with suppress(EvalgitError):
        return boards | load_suite(suite).entries.keys()
    return boards | set(filter(layout.defines_suite, suite.below(layout.EVAL)))


def _removal(later: Snapshot) -> Weakening:
    is_hidden = any(map(layout.is_case_file, later.below(layout.EVAL)))
    fate = "now counts as test data" if is_hidden else "was removed"
    message = f"the suite {fate}, so none of its cases is checked"
    return Weakening(suite_name(later.repo.folder), "suite_removed", message)
