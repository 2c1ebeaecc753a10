"""A plan made ready to run. `status` and `--dry-run` stop here."""

from collections.abc import Iterable
from functools import cached_property

from evalgit.evidence.answer_cache import AnswerCache, CachedTrial
from evalgit.evidence.assessment import Assessment
from evalgit.running.plan import Plan, Request
from evalgit.running.spending import estimate, judges_itself
from evalgit.running.tasks import make_tasks
from evalgit.running.watch import InputWatch


class _NotesOnly(AnswerCache):
    """For answers that are no evidence, and must not become it in a later run."""

    def add(self, record: CachedTrial, *, now: bool) -> None:
        pass

    def finish(self, discarded: Iterable[str]) -> None:
        self.flush()


class PreparedPlan:
    def __init__(self, assessment: Assessment, plan: Plan, request: Request) -> None:
        repo, config = assessment.snapshot.repo, assessment.suite.config
        self._cases = [job.case for job in plan.jobs]
        self._repo = repo
        self.cache = AnswerCache(repo) if request.evidence else _NotesOnly(repo)
        self.tasks = make_tasks(
            assessment, plan.jobs, request, self.cache, lambda case: self.watch.disk_state(case)
        )
        self.spending = estimate(config, repo.root, self.tasks)
        self.self_judging_model = judges_itself(config, self.tasks)
        if not request.dry:
            _ = self.watch  # From now, so that an edit during the question to the person shows.

    @cached_property
    def watch(self) -> InputWatch:
        return InputWatch(self._repo, self._cases)
