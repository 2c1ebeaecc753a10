"""Whether a skill fired."""

from evalgit.base.errors import TrialError
from evalgit.base.terminal import some
from evalgit.checks.notes import Failure
from evalgit.checks.submission import Submission


def check_trigger(submission: Submission) -> None:
    case, fired = submission.case, submission.given_answer.skills
    if fired is None:
        raise TrialError.plain("the subject did not say which skills fired")
    name = case.skill or ""
    if case.should_not_trigger:
        if name in fired:
            did = "fired" if fired[name] else "was tried"
            note = f"`{name}` {did}, but should not for this prompt"
            raise Failure(note, public=note)
    elif not fired.get(name):
        note = f"`{name}` " + ("was tried, but did not load" if name in fired else "did not fire")
        others = [f"`{other}`" for other in fired if other != name]
        note += f"; the agent chose {some(others)}" if others else ""
        raise Failure(note, public=note)  # The names are those of the project's own skills.
