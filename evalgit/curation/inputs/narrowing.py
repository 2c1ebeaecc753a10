"""Narrowing the subjects' `inputs` in the config."""

from msgspec import Struct

from evalgit.base.files import locked, write_atomically
from evalgit.base.limits import read_limited
from evalgit.curation.inputs.advice import needless_inputs, takes_subjects_inputs
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.input_sets import WHOLE_TREE
from evalgit.evidence.uses import Used
from evalgit.git.patterns import escape
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.running.calls import Progress
from evalgit.running.observing.learning import Learning
from evalgit.running.spending import Spending
from evalgit.suite import layout
from evalgit.suite.refs import select_inputs
from evalgit.yamlio import editor
from evalgit.yamlio.document import Document
from evalgit.yamlio.typing_rules import Place

# Whatever is left out of `inputs` is still observed, so neither limit can unbind a file.
_MOST_ASKED = 10
_MOST_WRITTEN = 20


class Narrowed(Struct, frozen=True):
    inputs: dict[str, list[str]]  # By role, what was written.
    stale: list[str]  # The cases and boards that have to run once more.
    failing: list[str]  # Those of them that were failing.
    errors: dict[str, str]  # By case, why it gave no answer.


class Narrowing:
    def __init__(self, repo: Repository, max_calls: int | None = None) -> None:
        """Nothing is asked or written until `execute`."""
        self._before = before = Assessment(Snapshot.of_worktree(repo), private=True)
        before.suite.require_cases()
        self._config = config = before.suite.config
        self._cases: dict[str, list[Standing]] = {}
        for case in before.cases:
            if takes_subjects_inputs(config, case.entry.case):
                self._cases.setdefault(config.subject_role(case.entry.case), []).append(case)
        asked = [
            case
            for role, cases in self._cases.items()
            if (subject := config.responders[role]) and subject.inputs != []
            for case in cases[:: -(-len(cases) // _MOST_ASKED)]
        ]
        # One at a time, since trials that overlap share what was seen.
        self._learning = Learning(before, asked, max_calls, jobs=1)

    @property
    def spending(self) -> Spending:
        return self._learning.spending

    def execute(self, progress: Progress) -> Narrowed:
        seen = self._learning.execute(progress) if self._learning.cases else {}
        found = {role: self._narrower(role, cases, seen) for role, cases in self._cases.items()}
        inputs = {role: patterns for role, patterns in found.items() if patterns is not None}
        if not inputs:
            return Narrowed({}, [], [], self._learning.errors)
        repo = self._before.snapshot.repo
        with locked(repo.common_dir):
            path = repo.path(layout.CONFIG)
            document = Document(layout.CONFIG, read_limited(path, layout.CONFIG))
            values: dict[Place, list[str]] = {
                (*role.split(".", 1), "inputs"): each for role, each in inputs.items()
            }
            write_atomically(path, editor.set_values(document, values))
        after = {
            row.id: row.state for row in Assessment(Snapshot.of_worktree(repo), private=True).rows
        }
        moved = [row for row in self._before.rows if row.state != after.get(row.id) == "stale"]
        failing = [row.id for row in moved if row.state == "failed"]
        return Narrowed(inputs, [row.id for row in moved], failing, self._learning.errors)

    def _narrower(
        self, role: str, cases: list[Standing], seen: dict[str, Used]
    ) -> list[str] | None:
        snapshot, subject = self._before.snapshot, self._config.responders[role]
        if subject and subject.agent:
            extras = [needless_inputs(snapshot, subject, case.entry.case) for case in cases]
            return [] if None not in extras and any(extras) else None
        if not (subject and (used := [seen[case.id] for case in cases if case.id in seen])):
            return None
        patterns = _read_by_all(used)
        old = WHOLE_TREE if subject.inputs is None else subject.inputs
        is_broken = any(not each.startswith("!") and not snapshot.follow([each]) for each in old)
        dropped = select_inputs(snapshot, old).keys() - select_inputs(snapshot, patterns).keys()
        return patterns if dropped or is_broken or subject.inputs is None else None


def _read_by_all(used: list[Used]) -> list[str]:
    """A file that only some cases read is left to be observed."""
    shared = set.intersection(
        *(
            {
                use.path + "/" * (use.kind == "folder")
                for use in each
                if use.id and use.kind in ("file", "folder") and use.path.strip("./")
            }
            for each in used
        )
    )
    nearest = sorted(shared, key=lambda path: (path.count("/"), path))[:_MOST_WRITTEN]
    return [_anchored(path) for path in sorted(nearest)]


def _anchored(path: str) -> str:
    is_anchored = "/" in path.rstrip("/") and path[0] not in "!#"
    return "/" * (not is_anchored) + escape(path)
