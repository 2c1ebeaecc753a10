"""Repositories with the native hooks, on a machine where evalgit is not on PATH."""

import re

import pytest


@pytest.fixture
def hooked(green, machine, system_tools):
    """The green shop, with hooks, a remote and a subfolder."""
    machine.env["PATH"] = str(system_tools)
    green.evalgit("install")
    green.add_remote()
    (green.root / "sub").mkdir()
    return green


def obey(project, done, cwd="sub"):
    """Type each command that a hook printed as its remedy."""
    leads = "To go on|then|Run the evals|Commit the evidence|to the new commit"
    commands = re.findall(rf"(?m)(?:{leads}): (.+)$", done.text)
    assert commands, done.text
    for command in commands:
        project.run("sh", "-c", command, cwd=cwd)
