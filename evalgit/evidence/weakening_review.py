"""Everything that was weakened since a base, each with its reason if one is on record."""

from msgspec import Struct
from msgspec.structs import replace

from evalgit import layout
from evalgit.cases.config import Config
from evalgit.cases.suite import Suite, load_suite
from evalgit.errors import EvalgitError
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.weakening import Weakening
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.terminal import excerpt


class Review(Struct):
    base: str  # The commit whose cases were compared.
    weakened: list[Weakening] = []
    notes: list[str] = []

    @property
    def blocking(self) -> list[Weakening]:
        return [each for each in self.weakened if each.blocks]


def fork_point(repo: Repository, base: str, commit: str) -> tuple[str, list[str]]:
    """Where a commit left the base, and what to say if that cannot be told."""
    if found := repo.ask("merge-base", base, commit):
        return found, []
    if not _is_shallow(repo):
        return base, []
    note = (
        f"This shallow clone has no merge base, so the comparison is with {base[:8]} itself, and "
        "reasons in older commits are not seen. To fetch the rest: git fetch --unshallow"
    )
    return base, [note]


def review_branch(now: Assessment, base_revision: str) -> Review:
    """What a branch weakened since it left the base."""
    repo = now.snapshot.repo
    commit = now.snapshot.commit or repo.require("HEAD")
    base, notes = fork_point(repo, repo.require(base_revision), commit)
    found = review(now, base)
    return replace(found, notes=notes + found.notes)


def review(now: Assessment, base: str) -> Review:
    repo = now.snapshot.repo
    found = compare(base, now.snapshot, now)
    if any(not each.reason for each in found.weakened):
        from evalgit.evidence.weakening_reasons import reasons_between

        reasons = reasons_between(repo, found.base, now.snapshot.commit or "HEAD")
        found.weakened = [
            replace(each, reason=each.reason or reasons.get(each.id)) for each in found.weakened
        ]
    return found


def compare(base: str, later: Snapshot, now: Assessment) -> Review:
    """From `base` to `later`. `now` decides which results still count."""
    found, changes = Review(base), _changes(base, later)
    if any(path == layout.CONFIG or layout.is_case_file(path) for path in changes):
        from evalgit.evidence.weakening_cases import weakened_cases

        old, found.notes = readable_suite(later.repo, base)
        found.base = old.snapshot.commit
        found.weakened += weakened_cases(old, load_suite(later))
    if any(path.startswith(layout.BOARDS) for path in changes):
        from evalgit.evidence.weakening_boards import weakened_boards

        found.weakened += weakened_boards(Snapshot.of_commit(later.repo, base), later)
    lost = [path for path, how in changes.items() if how != "A" and layout.is_report(path)]
    if lost or any(report.overruled for report in now.reports.values()):
        from evalgit.evidence.weakening_reports import deleted, overruled

        found.weakened += overruled(now, changes)
        if lost:
            found.weakened += deleted(Snapshot.of_commit(later.repo, base), lost, now)
    return found


def readable_suite(repo: Repository, base: str) -> tuple[Suite, list[str]]:
    """The cases of the base, or the last that could be read: breaking a file hides no removal."""
    try:
        return load_suite(Snapshot.of_commit(repo, base)), []
    except EvalgitError as error:
        fault = f"The cases at {base[:8]} cannot be read ({excerpt(str(error), 160)})"
    edits = repo.text(
        *("rev-list", "--first-parent", base, "--", f":/{layout.EVAL}"),
        f":(top,exclude){layout.HISTORY}",
    )
    for commit in edits.split():
        try:
            suite = load_suite(Snapshot.of_commit(repo, commit))
        except EvalgitError:
            continue
        return suite, [f"{fault}, so those at {commit[:8]} were compared."]
    if _is_shallow(repo):
        raise EvalgitError(
            f"cannot verify: {fault}, and this shallow clone has no earlier ones. "
            "To fetch them: git fetch --unshallow"
        )
    empty = Suite(Snapshot.of_commit(repo, base), Config(), {}, {})
    return empty, [f"{fault}, nor can any earlier ones, so every case counts as new."]


def _changes(base: str, later: Snapshot) -> dict[str, str]:
    """git's letter for each file under Eval/ that differs."""
    if base == later.commit:
        return {}
    sides = ("diff-tree", "-r", base, later.commit)
    fields = later.repo.text(
        *(sides if later.commit else ("diff-index", "--cached", base)),
        *("-z", "--name-status", "--no-renames", "--", f":/{layout.EVAL}"),
    ).split("\0")
    return dict(zip(fields[1::2], fields[::2], strict=False))


def _is_shallow(repo: Repository) -> bool:
    return repo.text("rev-parse", "--is-shallow-repository") == "true"
