"""One run for each suite, under one selection, one estimate and one cap on calls."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import suggestion
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.running.plan import Request
from evalgit.running.run import Run, RunResult
from evalgit.suite.loading import Suite, load_suite
from evalgit.suite.per_suite import PerSuite, covered, locate
from evalgit.suite.rows import with_rows

if TYPE_CHECKING:
    from evalgit.running.calls import Progress
    from evalgit.running.spending import Spending


def _unwatched() -> "AbstractContextManager[Progress]":
    return nullcontext(lambda *_: None)


class Runs:
    def __init__(self, repo: Repository, request: Request) -> None:
        self.request = request
        suites, requests = divide(repo, request)

        def plan(suite: Snapshot) -> Run:
            # Among several suites, the stamps that one writes would outdate the listing.
            return Run(suite.repo, requests[suite.repo.folder], suite if suites.alone else None)

        self.each = suites.map(plan)

    @property
    def spending(self) -> "Spending":
        return total_spending(run.prepared.spending for run in self.each.values() if run.prepared)

    def execute(
        self, watching: "Callable[[], AbstractContextManager[Progress]]" = _unwatched
    ) -> PerSuite[RunResult]:
        """One suite after another. Each has the calls that those before it left."""
        calls_left, interrupted = self.request.max_calls, False

        def execute(run: Run) -> RunResult:
            nonlocal calls_left, interrupted
            if interrupted:
                return RunResult(after=run.before, selected=run.plan.selected, interrupted=True)
            run.calls_left = calls_left
            try:
                with watching() as progress:
                    ran = run.execute(progress)
            finally:
                calls_left = run.calls_left
            interrupted = ran.interrupted
            return ran

        return self.each.map(execute)


def divide(repo: Repository, request: Request) -> tuple[PerSuite[Snapshot], dict[str, Request]]:
    """The suites that a request concerns, and by folder what it asks of each."""
    suites = covered(Snapshot.of_worktree(repo))
    requests = {
        folder: replace(request, shard_offset=number)
        for number, folder in enumerate(suites.folders)
    }
    if not suites.alone and (request.ids or request.tags):
        suites = _select(suites, request, requests)
    return suites, requests


def total_spending(parts: "Iterable[Spending]") -> "Spending":
    from evalgit.running.spending import Spending

    each = list(parts)
    return Spending(
        sum(part.model_calls for part in each),
        sum(part.agent_runs for part in each),
        sum(part.other_calls for part in each),
        sum(part.cached_answers for part in each),
        [route for part in each for route in part.routes],
    )


def _select(
    snapshots: PerSuite[Snapshot], request: Request, requests: dict[str, Request]
) -> PerSuite[Snapshot]:
    """The suites that hold a selected case. Each one's request is narrowed to its own cases."""
    suites = snapshots.map(lambda snapshot: load_suite(snapshot, private=request.private))
    ids = {folder: with_rows(suite.entries) for folder, suite in suites.found.items()}
    tags = {folder: _tags(suite) for folder, suite in suites.found.items()}
    try:
        places = [locate(name, ids) for name in request.ids]
        known = set[str]().union(*tags.values())
        for tag in request.tags:
            if tag not in known:
                raise EvalgitError(f"no active case has the tag `{tag}`.{suggestion(tag, known)}")
    except EvalgitError as error:
        unread = [f"Cannot look in {folder}Eval: {why}" for folder, why in suites.errors.items()]
        raise EvalgitError("\n".join([str(error), *unread])) from None
    if request.overrule is not None and request.tags:
        raise EvalgitError("name each case to overrule; a tag does not")
    chosen = {}
    for folder in suites.found:
        own_ids = tuple(name for home, name in places if home == folder)
        own_tags = tuple(tag for tag in request.tags if tag in tags[folder])
        if own_ids or own_tags:
            requests[folder] = replace(requests[folder], ids=own_ids, tags=own_tags)
            chosen[folder] = snapshots.found[folder]
    # A suite that cannot be read may hold the tag too, or the case that a bare id was meant for.
    is_exact = not request.tags and request.ids == tuple(home + name for home, name in places)
    return PerSuite(suites.repo, chosen, {} if is_exact else suites.errors)


def _tags(suite: Suite) -> set[str]:
    cases = (entry.case for entry in suite.entries.values())
    return {tag for case in cases if case.is_live for tag in case.tags or ()}
