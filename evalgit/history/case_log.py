"""One case through the commits, and the edits that turned it red."""

from itertools import pairwise

from msgspec import Struct

from evalgit.base.terminal import printable
from evalgit.evidence.assessment import Standing
from evalgit.evidence.changed_uses import changed_uses
from evalgit.evidence.digests import differing_files
from evalgit.evidence.used import View
from evalgit.evidence.uses import Use
from evalgit.history.summaries import uses_in
from evalgit.history.timeline import Commit, History
from evalgit.suite import layout


class Step(Struct, frozen=True):
    commit: str
    subject: str
    date: str
    state: str  # A case's state, `absent` or `unreadable`.
    was: str | None  # None where there is no parent to compare with.


class Edit(Struct, frozen=True):
    commit: str
    subject: str
    files: list[str]


class WentRed(Struct, frozen=True):
    commit: str  # The last edit before the failure, or else the commit that recorded it.
    files: list[str]
    recorded_in: str
    last_passed: str | None
    edits: list[Edit]  # Newest first. No run came between them, so any may be the cause.


class CaseLog(Struct, frozen=True):
    id: str
    history: list[Step]
    went_red: WentRed | None


def case_log(history: History, commits: list[Commit], case_id: str) -> CaseLog:
    """The commits that changed the case's state or inputs, and its latest turn to red."""
    tracer = _Tracer(history, case_id)
    steps = []
    for commit in commits:
        state = tracer.state(commit)
        parent = history.commit(commit.parents[0]) if commit.parents else None
        was = tracer.state(parent) if parent else None
        if state != (was or "absent") or (parent and not tracer.same_inputs(commit, parent)):
            steps.append(Step(commit.id, commit.subject, commit.date, state, was))
    red = next((commit for commit in commits if tracer.state(commit) == "failed"), None)
    return CaseLog(case_id, steps, tracer.went_red(red) if red else None)


class _Tracer:
    def __init__(self, history: History, case_id: str) -> None:
        self._history = history
        self._id = case_id
        self._suspects: set[Use] = set()  # What a failure used, which the commits before it lack.

    def state(self, commit: Commit) -> str:
        summary = self._history.summary(commit)
        return "unreadable" if summary.error else summary.states.get(self._id, "absent")

    def same_inputs(self, one: Commit, other: Commit) -> bool:
        return self._same_digest(one, other) and not self._used_changes(one, other)

    def _same_digest(self, *commits: Commit) -> bool:
        ours, theirs = (self._history.summary(each).digests.get(self._id) for each in commits)
        return ours == theirs

    def _used_changes(self, *commits: Commit) -> list[str]:
        """What differs between two commits, of all that the case used in either."""
        summaries = [self._history.summary(each) for each in commits]
        if len({each.used.get(self._id) for each in summaries}) == 1 and not self._suspects:
            return []
        sides = [self._history.summaries.assess(each.tree) for each in commits]
        used = self._suspects.union(*(uses_in(each).get(self._id, ()) for each in sides))
        ours, theirs = (View(each.snapshot) for each in sides)
        return [each.path for each in changed_uses(theirs, ours.renewed(used), ours)]

    def went_red(self, red: Commit) -> WentRed:
        line = [red]
        while self.state(line[-1]) not in ("passed", "absent") and line[-1].parents:
            line.append(self._source(line[-1]))
        line = [commit for commit in line if self.state(commit) != "unreadable"]
        first = max(at for at, commit in enumerate(line) if self.state(commit) == "failed")
        recorded, start = line[first], line[-1]
        if self.state(start) != "passed":
            return WentRed(recorded.id, [], recorded.id, None, [])
        failing = self._history.summaries.assess(recorded.tree)
        self._suspects = set(uses_in(failing).get(self._id, ()))
        files = self._changed(recorded, start)
        edits = [
            Edit(commit.id, commit.subject, lasting)
            for commit, parent in pairwise(line[first:])
            # An edit that was undone before the run is not the cause.
            if (lasting := sorted(set(files).intersection(self._changed(commit, parent))))
        ]
        return WentRed(
            edits[0].commit if edits else recorded.id, files, recorded.id, start.id, edits
        )

    def _source(self, commit: Commit) -> Commit:
        """Of a merge's parents, the one that the case's inputs and failure came from."""
        return max(
            map(self._history.commit, commit.parents),
            key=lambda parent: (
                self.same_inputs(commit, parent),
                self.state(parent) == self.state(commit),
                self.state(parent) != "absent",
            ),
        )

    def _changed(self, commit: Commit, earlier: Commit) -> list[str]:
        used = map(printable, self._used_changes(commit, earlier))
        return sorted({*self._digest_changes(commit, earlier), *used})

    def _digest_changes(self, commit: Commit, earlier: Commit) -> list[str]:
        if self._same_digest(commit, earlier):
            return []
        if self._id.startswith("board:"):
            return self._changed_on_board(commit, earlier)
        now, was = self._standing(commit), self._standing(earlier)
        files = set(differing_files(now.binding.sets, was.binding.sets))
        if now.entry.tested != was.entry.tested:
            files.add(now.entry.path)
        if _settings(now) != _settings(was):
            files.add(layout.CONFIG)
        return sorted(map(printable, files))

    def _changed_on_board(self, *commits: Commit) -> list[str]:
        now, was = (
            {
                each
                for board in self._history.summaries.assess(commit.tree).boards
                if board.id == self._id
                for each in board.sets
            }
            for commit in commits
        )
        return list(map(printable, differing_files(now, was)))

    def _standing(self, commit: Commit) -> Standing:
        cases = self._history.summaries.assess(commit.tree).cases
        return next(case for case in cases if case.id == self._id)


def _settings(case: Standing) -> dict[str, str]:
    return {name: value for inputs in case.binding.sets for name, value in inputs.settings.items()}
