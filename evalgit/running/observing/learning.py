"""What a command or function really reads, whatever its `inputs` say. It leaves no evidence."""

from collections import Counter, deque

from evalgit.base.errors import EvalgitError, TrialError
from evalgit.evidence.assessment import Assessment, Standing
from evalgit.evidence.used import Used
from evalgit.responders.base import Question
from evalgit.running.calls import CallLoop, Progress
from evalgit.running.observing.copies import Copies, Visit
from evalgit.running.observing.need import folder_for_copies, is_code
from evalgit.running.spending import Spending, spending_of


class Learning:
    def __init__(
        self,
        assessment: Assessment,
        cases: list[Standing],
        max_calls: int | None = None,
        jobs: int | None = None,
    ) -> None:
        """Of `cases`, it takes those whose subject is code that may be observed."""
        self._snapshot, self._config = assessment.snapshot, assessment.suite.config
        self._loop = CallLoop(self._snapshot, self._config, max_calls, jobs)
        self.cases = [case for case in cases if self._can_learn(case)]
        self.errors: dict[str, str] = {}  # By case, why it gave no answer.

    @property
    def spending(self) -> Spending:
        calls: Counter[str] = Counter()
        for case in self.cases:
            calls[self._config.subject_role(case.entry.case)] += self._calls(case)
        return spending_of(self._config.responders, calls, self._snapshot.repo.root, 0)

    def execute(self, progress: Progress) -> dict[str, Used]:
        """Ask each case once. By id, all that those which were answered used, inputs included."""
        parent = folder_for_copies(self._snapshot.repo)
        if parent is None:
            raise EvalgitError(
                "cannot see what is read: the temporary folder records no access times. "
                "Set TMPDIR to one that does"
            )
        for case in self.cases:
            case.binding.view.pin()
        copies = Copies(self._snapshot, self._loop.processes, parent)
        answered: list[tuple[Standing, Visit, int]] = []

        def ask(standing: Standing) -> None:
            case = standing.entry.case
            role, subject = self._config.subject_role(case), self._config.subject_of(case)
            try:
                visit = copies.enter(role if subject and subject.python else "", role)
                try:
                    question = Question.of(case)
                    self._loop.ask(role, question, visit.copy.place)
                    answered.append((standing, visit, end := visit.copy.mark()))
                    visit.copy.seen(visit.start, end)  # Now, before the next case reads more.
                finally:
                    copies.leave(visit)
            except TrialError as error:
                self.errors[case.id] = self._loop.redactor(str(error), error.quoted)

        try:
            self._loop.run(deque(self.cases), ask, self._calls, progress, None)
            if self._loop.interrupted:
                raise KeyboardInterrupt
            seen = {
                case.id: (case.binding.view, visit.copy.seen(visit.start, end))
                for case, visit, end in answered
            }
        finally:
            copies.close()
        used = {key: key[0].resolve(copies.reads(key[1])) for key in set(seen.values())}
        return {name: used[key] for name, key in seen.items()}

    def _can_learn(self, case: Standing) -> bool:
        subject = self._config.subject_of(case.entry.case) if case.entry.case.prompts else None
        return bool(subject and is_code(subject) and subject.observe is not False)

    def _calls(self, case: Standing) -> int:
        subject = self._config.subject_of(case.entry.case)
        return subject.calls_for(len(case.entry.case.prompts)) if subject else 0
