"""The verdict commit by commit. Trailers are never read."""

from collections.abc import Iterator

from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.git.repository import Repository
from evalgit.history.summaries import Summaries, Summary, Verdict, percent

_FORMAT = "--format=%x00%H%x00%T%x00%P%x00%cI%x00%s"


class Commit(Struct, frozen=True):
    id: str
    tree: str
    parents: list[str]  # None at a shallow clone's edge.
    date: str
    subject: str


class Point(Struct, frozen=True):
    commit: str
    subject: str
    date: str
    verdict: Verdict
    passed: int
    total: int
    score: float
    states: dict[str, str]
    dimensions: dict[str, float]
    flipped: dict[str, tuple[str, str]]  # Like `added` and `removed`, against the first parent.
    added: list[str] = []
    removed: list[str] = []
    error: str | None = None


def timeline(repo: Repository, revisions: list[str], limit: int) -> list[Point]:
    """Newest first. No revisions means HEAD, and a limit of 0 means all."""
    history = History(repo)
    return list(history.points(history.commits(revisions, limit)))


class History:
    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.summaries = Summaries(repo)
        self._commits: dict[str, Commit] = {}

    def commits(self, revisions: list[str], limit: int) -> list[Commit]:
        """No commit comes after its parent, whatever their clocks said."""
        revisions = revisions or ["HEAD"]
        try:
            return self._list(revisions, "--date-order", f"--max-count={limit or -1}")
        except EvalgitError:
            for revision in revisions:
                for end in filter(None, revision.replace("...", "..").split("..")):
                    self.repo.require(end.removeprefix("^"))
            raise

    def commit(self, name: str) -> Commit:
        if name not in self._commits:
            self._list([name], "--max-count=64")
        return self._commits[name]

    def summary(self, commit: Commit) -> Summary:
        return self.summaries.of(commit.tree)

    def points(self, commits: list[Commit]) -> Iterator[Point]:
        return map(self.point, commits)

    def point(self, commit: Commit) -> Point:
        now = self.summary(commit)
        was = self.summary(self.commit(commit.parents[0])) if commit.parents else now
        before, after = (was.states, now.states) if not (was.error or now.error) else ({}, {})
        return Point(
            commit.id,
            commit.subject,
            commit.date,
            now.verdict,
            now.passed,
            now.total,
            percent(now.passed, now.total),
            now.states,
            now.dimensions,
            {
                name: (before[name], state)
                for name, state in after.items()
                if before.get(name, state) != state
            },
            [name for name in after if name not in before],
            [name for name in before if name not in after],
            now.error,
        )

    def _list(self, revisions: list[str], *options: str) -> list[Commit]:
        output = self.repo.git(
            "rev-list", _FORMAT, "--encoding=UTF-8", *options, "--end-of-options", *revisions, "--"
        )
        rows = [line.split("\0") for line in output.decode(errors="replace").split("\n")]
        commits = [
            Commit(name, tree, parents.split(), date, subject)
            for _, name, tree, parents, date, subject in (row for row in rows if len(row) > 1)
        ]
        self._commits.update((commit.id, commit) for commit in commits)
        return commits
