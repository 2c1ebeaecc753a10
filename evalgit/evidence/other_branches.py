"""Private cases are shared by all branches, but what they name may be on only one."""

from evalgit.base.errors import EvalgitError
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite.admission import Admission
from evalgit.suite.entries import Entry
from evalgit.suite.loading import Suite, load_config

_MOST_BRANCHES = 30


def lacks_a_name(admission: Admission, entry: Entry) -> bool:
    """Whether the case names a file, rule or subject that this tree does not have."""
    file = None if entry.case.prompts else entry.case.probe.file
    if file and not admission.suite.snapshot.follow([f"./{file}"]):
        return True
    return any(problem.gate == "refs" for problem in admission.problems(entry))


def branches_of(snapshot: Snapshot, entries: list[Entry]) -> dict[str, str]:
    """By case id, the branch that added what it names. If this one removed that, there is none."""
    repo = snapshot.repo
    found: dict[str, str] = {}
    listed = repo.text(
        *("for-each-ref", "--sort=-committerdate", f"--count={_MOST_BRANCHES}"),
        *("--format=%(objectname) %(refname:short)", "refs/heads", "refs/remotes"),
    )
    for tip, branch in map(str.split, listed.splitlines()):
        fitting = _fitting(repo, tip, [each for each in entries if each.case.id not in found])
        if fitting and (fork := repo.ask("merge-base", tip, snapshot.commit or "HEAD")):
            earlier = _fitting(repo, fork, fitting)
            found |= {entry.case.id: branch for entry in fitting if entry not in earlier}
    return found


def _fitting(repo: Repository, commit: str, entries: list[Entry]) -> list[Entry]:
    if not entries:
        return []
    snapshot = Snapshot.of_commit(repo, commit)
    try:
        admission = Admission(Suite(snapshot, load_config(snapshot), {}, {}))
    except EvalgitError:
        return []
    return [entry for entry in entries if not lacks_a_name(admission, entry)]
