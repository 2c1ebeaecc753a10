"""One trial, as the checks see it."""

from collections.abc import Callable

from msgspec import Struct

from evalgit.base.errors import TrialError
from evalgit.checks.workspace import Checkout, Workspace
from evalgit.evidence.answers import Answer
from evalgit.suite.schema import Case


class Submission(Struct, gc=False):
    case: Case
    answer: Answer | None
    workspace: Workspace
    judge: Callable[[str], str]
    checkout: Checkout  # Where rules and corpora are read, whatever an agent did to its own.
    mask: Callable[[str], str] = str  # Hides the secrets in a text.

    @property
    def given_answer(self) -> Answer:
        if self.answer is None:
            raise TrialError.plain("there is no answer to check")
        return self.answer
