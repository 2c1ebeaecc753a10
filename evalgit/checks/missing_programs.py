"""Telling a command that lacks a program from one that found a fault."""

import os
import re
from collections.abc import Iterator

from evalgit.base.errors import TrialError
from evalgit.base.processes import Finished, describe_exit
from evalgit.checks.workspace import DEPENDENCIES
from evalgit.suite.schema import Case

NOT_FOUND = 127

_NAME = r"['‘]?(?P<name>[^\s:'‘’]+)['’]?"
_SHELL = r"^\S+: (?:(?:line )?\d+: )?(?:(?:exec|eval): )?"
_LAUNCHER = r"(?:\S*/)?(?:env|xargs|timeout|nohup|make(?:\[\d+\])?)"
_COMPLAINTS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"{_SHELL}{_NAME}: (?:command |cannot execute: required file )?not found$",
        rf"{_SHELL}(?:\S+: )?{_NAME}: bad interpreter",
        rf"^{_LAUNCHER}: (?:failed to run command )?{_NAME}: No such",
        rf"^(?:\S*/)?(?:ba|da|z)?sh: (?:line \d+: )?(?=[^\s:]*/){_NAME}: No such file",
    )
]
_NO_MODULE = re.compile(r"(?m)^\S*python[\d.]*: No module named (?P<name>\w+)$")
_NO_SCRIPT = re.compile(r"(?i)No such file|can(?:no|')t open|not found")


def require_programs(case: Case, key: str, done: Finished, root: str, *, failed: bool) -> None:
    """A command that could not start its program has checked nothing, even if it passed."""
    output = f"{done.stdout}\n{done.stderr}"
    words = _words(getattr(case.probe, key))
    # A probe may be about that very complaint.
    wanted = case.probe.expected_contains if key == "command" else case.probe.negative_marker
    said = "\n".join(line for line in output.split("\n") if not (wanted and wanted in line))
    for found in _complaints(case, said, root):
        name = found["name"]
        if name in words:
            raise _missing(key, f"`{name}`", found[0], output)
        # A test runner quotes such lines on stdout, as part of a true failure.
        if failed and (done.code == NOT_FOUND or found[0] in done.stderr):
            raise _missing(key, "a program", found[0], output)
    if failed and done.code == NOT_FOUND and not _NO_SCRIPT.search(output):
        raise _missing(key, "a program", f"it {describe_exit(done)}", output)


def missing_program(command: str, stderr: str) -> str | None:
    """A program that the command names, and that the shell could not start."""
    names = (found["name"] for complaint in _COMPLAINTS for found in complaint.finditer(stderr))
    return next(filter(_words(command).__contains__, names), None)


def _words(command: str) -> set[str]:
    return set(re.findall(r"""[^\s;&|()`'"]+""", command))


def _missing(key: str, program: str, said: str, output: str) -> TrialError:
    error = TrialError.quoting(f"`{key}` needs {program}, which is not installed", said)
    error.quoted = output
    return error


def _complaints(case: Case, output: str, root: str) -> Iterator[re.Match[str]]:
    """A missing script or module of the project is left out, since that is a true failure."""
    for complaint in _COMPLAINTS:
        for found in complaint.finditer(output):
            if not _is_lost_script(found["name"], root):
                yield found
    about = " ".join([*case.prompts, *(case.affected_by or ())])
    for found in _NO_MODULE.finditer(output):
        if not re.search(rf"\b{found['name']}(?:\.py|/)", about):
            yield found


def _is_lost_script(name: str, root: str) -> bool:
    path = os.path.normpath(os.path.join(root, name))
    folders = os.path.relpath(path, root).split("/")
    is_the_projects = "/" in name and {"..", *DEPENDENCIES}.isdisjoint(folders)
    # A shell says the same of a script that is there, when its interpreter is not.
    return is_the_projects and not os.path.exists(path)
