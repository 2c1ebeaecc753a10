"""file_contains, canary_pass and runtime_health."""

from evalgit.cases.schema import Case
from evalgit.checks.notes import Failure, quote
from evalgit.checks.workspace import Workspace
from evalgit.errors import TrialError
from evalgit.processes import Finished, describe_exit

DEFAULT_TIMEOUT = 120.0


def check_file(case: Case, workspace: Workspace) -> None:
    probe = case.probe
    text = workspace.text(probe.file or "")
    marker = probe.expected_contains
    if marker is not None and marker not in text:
        raise Failure(f"{probe.file} does not contain {quote(marker)}")
    if probe.grep is not None:
        from evalgit.cases.regexes import matching_lines

        if not any(matching_lines(probe.grep, text)):
            raise Failure(f"no line of {probe.file} matches /{probe.grep}/")


def check_command(case: Case, workspace: Workspace) -> None:
    probe, marker = case.probe, case.probe.expected_contains
    done = _run(case, workspace, "command")
    if done.code:
        raise Failure(f"the command {describe_exit(done)}", done.stdout + done.stderr)
    if marker is not None and marker not in done.stdout:
        raise Failure(f"expected {quote(marker)}; it printed {quote(done.stdout)}", done.stdout)
    if probe.negative_command is None:
        return
    done = _run(case, workspace, "negative_command")
    output = f"{done.stdout}\n{done.stderr}"
    if marker is not None and marker in output:
        raise Failure(f"no teeth: `negative_command` also printed {quote(marker)}")
    if probe.negative_marker not in output:
        raise Failure(
            f"no teeth: `negative_command` should print {quote(probe.negative_marker)}; "
            f"it printed {quote(output)}",
            output,
        )


def _run(case: Case, workspace: Workspace, key: str) -> Finished:
    try:
        done = workspace.shell(getattr(case.probe, key), case.scenario_timeout or DEFAULT_TIMEOUT)
    except TrialError as error:
        raise TrialError(f"`{key}`: {error}") from None
    if done.code < 0:
        raise TrialError(f"`{key}` {describe_exit(done)}")
    return done
