"""Taking the trials of a plan."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from evalgit.cases.schema import Case
from evalgit.checks.grading import Grader
from evalgit.checks.workspace import Checkout
from evalgit.errors import TrialError, UnavailableError
from evalgit.evidence.answers import Answer, Outcome
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.digests import SCHEME
from evalgit.evidence.reports import Result
from evalgit.processes import Processes
from evalgit.responders.base import Question, Responds
from evalgit.responders.choose import choose
from evalgit.running.plan import Job, new_id
from evalgit.running.publishing import Publisher
from evalgit.running.scheduler import run_all
from evalgit.running.watch import InputWatch

T = TypeVar("T")
Progress = Callable[[int, int, list[Result]], None]


class Trials:
    def __init__(self, assessment: Assessment, watch: InputWatch) -> None:
        self.results: list[Result] = []
        self._suite = assessment.suite
        self._watch = watch
        self._processes = Processes()
        self._publish = Publisher(assessment.snapshot.repo.root, self._suite.config.privacy)
        self._grader = Grader(Checkout(assessment.snapshot, self._processes), self._publish)
        self._subjects: dict[str | None, Responds] = {}
        self._unavailable: dict[str | None, str] = {}
        self._failures: Counter[str] = Counter()
        self._lock = threading.Lock()

    def take(self, jobs: list[Job], lanes: int, progress: Progress) -> bool:
        """False if the run was interrupted."""
        # Round by round, so that a case that has already failed can skip its last trials.
        rounds = range(max(job.trials for job in jobs))
        queue = [job for number in rounds for job in jobs if job.trials > number]

        def prepare() -> None:
            if (case := queue[0].case.entry.case).prompts:
                with suppress(TrialError):
                    self._with_subject(case, lambda subject: subject.prepare())

        def tick(done: int) -> None:
            progress(done, len(queue), self.results)

        return run_all(queue, self._take_one, lanes, self._processes, tick, prepare)

    def _take_one(self, job: Job) -> None:
        standing = job.case
        case, digest = standing.entry.case, standing.binding.digest
        if job.failures + self._failures[case.id] > standing.policy.allowed_failures:
            return
        started = time.perf_counter()
        if obstacle := self._watch.obstacle(standing):
            outcome = Outcome("error", case.checks[0], self._publish(obstacle))
        else:
            outcome = self._grader.grade(case, lambda: self._ask(case))
        if outcome.status == "failed":
            with self._lock:
                self._failures[case.id] += 1
        self.results.append(
            Result(
                id=case.id,
                digest=digest,
                batch=job.batch,
                trial=new_id(),
                status=outcome.status,
                evaluator=outcome.evaluator,
                eval_method=case.method,
                duration_ms=round((time.perf_counter() - started) * 1000),
                notes=outcome.notes,
                scheme=SCHEME,
                tested=standing.entry.tested[:12],
                inputs=tuple([inputs.name for inputs in standing.binding.sets]),
                rank=outcome.rank,
            )
        )

    def _ask(self, case: Case) -> Answer:
        question = Question(case.prompts, case.scenario_timeout)
        return self._with_subject(case, lambda subject: subject.answer(question))

    def _with_subject(self, case: Case, use: Callable[[Responds], T]) -> T:
        name = case.subject
        if name in self._unavailable:
            raise TrialError(self._unavailable[name])
        try:
            with self._lock:
                if name not in self._subjects:
                    settings = self._suite.config.subject_of(case)
                    role = f"subjects.{name}" if name else "subject"
                    self._subjects[name] = choose(
                        settings, role, self._suite.snapshot, self._processes
                    )
            return use(self._subjects[name])
        except UnavailableError as error:
            self._unavailable[name] = str(error)
            raise
