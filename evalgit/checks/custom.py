"""custom_check."""

from typing import Any

import msgspec

from evalgit.base.errors import TrialError
from evalgit.base.processes import Finished, describe_ending, describe_exit
from evalgit.base.terminal import excerpt
from evalgit.checks.notes import Failure, quote
from evalgit.checks.submission import Submission
from evalgit.checks.thoughts import without_thoughts

# Python and Node exit 1 when they crash, as a check does when it fails an answer.
_CRASHES = ("Traceback (most recent call last):", "\nSyntaxError: ", "\nNode.js v")


def check_custom(submission: Submission) -> None:
    case, answer = submission.case, submission.given_answer
    response = without_thoughts(answer.response)
    calls = answer.trajectory
    given: dict[str, Any] = {
        "prompt": case.prompts[-1],
        "response": response,
        "trajectory": None if calls is None else [*map(msgspec.structs.asdict, calls)],
        "retrieved": answer.retrieved,
        "vars": case.vars or {},
        "usage": answer.usage and msgspec.structs.asdict(answer.usage),
    }
    for check in case.check or ():
        name = f"the check `{excerpt(check.python or check.command or '')}`"
        try:
            got = submission.call(check, given)
            passed, reason = _exited(check.command, got) if check.command else _returned(got)
        except TrialError as error:
            raise error.within(name) from None
        if not passed:
            public, why = f"{name} failed", f": {excerpt(reason, 300)}" if reason else ""
            note = f"{public}{why}; got {quote(response)}"
            raise Failure(note, f"{reason}\n{answer.response}", public=public)


def _returned(value: Any) -> tuple[bool, str]:
    if isinstance(value, bool):
        return value, ""
    if isinstance(value, dict) and isinstance(value.get("pass"), bool):
        return value["pass"], str(value.get("reason") or "")
    error = TrialError.quoting("it must return a bool or {pass, reason}", excerpt(repr(value)))
    error.quoted = repr(value)
    raise error


def _exited(command: str, done: Finished) -> tuple[bool, str]:
    from evalgit.checks.missing_programs import missing_program

    # Behind `!` or in a pipe, the exit code does not show it.
    if done.code in (0, 1) and (program := missing_program(command, done.stderr)):
        raise TrialError.plain(f"it needs `{program}`, which is not installed")
    if done.code == 0 or (done.code == 1 and not any(mark in done.stderr for mark in _CRASHES)):
        return done.code == 0, done.stdout.strip() or done.stderr.strip()
    error = TrialError(f"it {describe_exit(done)}", public=f"it {describe_ending(done)}")
    error.quoted = done.stderr
    raise error
