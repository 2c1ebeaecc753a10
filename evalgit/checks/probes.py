"""file_contains, canary_pass and runtime_health."""

from evalgit.base.errors import TrialError
from evalgit.base.processes import Finished, describe_exit
from evalgit.checks.notes import Failure, quote
from evalgit.checks.submission import Submission
from evalgit.suite.fields import Verification

DEFAULT_TIMEOUT = 120.0


def check_file(submission: Submission) -> None:
    probe = submission.case.probe
    text = submission.workspace.text(probe.file or "")
    marker = probe.expected_contains
    if marker is not None and marker not in text:
        raise Failure.plain(f"{probe.file} does not contain {quote(marker)}")
    if probe.grep is not None:
        from evalgit.base.regexes import matching_lines

        if not any(matching_lines(probe.grep, text)):
            raise Failure.plain(f"no line of {probe.file} matches /{probe.grep}/")


def check_command(submission: Submission) -> None:
    from evalgit.checks.missing_programs import require_programs

    case, workspace = submission.case, submission.workspace
    for key, fault_of in (("command", command_fault), ("negative_command", _fault_of_negative)):
        if (command := getattr(case.probe, key)) is None:
            continue
        try:
            done = workspace.shell(command, case.scenario_timeout or DEFAULT_TIMEOUT)
        except TrialError as error:
            raise error.within(f"`{key}`") from None
        if done.code < 0:
            public = f"`{key}` was killed by signal {-done.code}"
            raise TrialError(f"`{key}` {describe_exit(done)}", public=public)
        fault = fault_of(case.probe, done)
        require_programs(case, key, done, workspace.root, failed=fault is not None)
        if fault:
            raise fault


def command_fault(probe: Verification, done: Finished) -> Failure | None:
    if done.code:
        note, public = f"the command {describe_exit(done)}", f"the command exited {done.code}"
        return Failure(note, done.stdout + done.stderr, public=public)
    if probe.expected_contains is not None and probe.expected_contains not in done.stdout:
        return _unprinted(f"expected {quote(probe.expected_contains)}", done.stdout)
    return None


def _fault_of_negative(probe: Verification, done: Finished) -> Failure | None:
    marker, output = probe.expected_contains, f"{done.stdout}\n{done.stderr}"
    if marker is not None and marker in output:
        return Failure.plain(f"no teeth: `negative_command` also printed {quote(marker)}")
    if probe.negative_marker not in output:
        wanted = quote(probe.negative_marker)
        return _unprinted(f"no teeth: `negative_command` should print {wanted}", output)
    return None


def _unprinted(public: str, output: str) -> Failure:
    return Failure(f"{public}; it printed {quote(output)}", output, public=public)
