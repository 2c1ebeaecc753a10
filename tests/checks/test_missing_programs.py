"""A program that is not installed is an error, and a lost script is a failure."""

import sys

import pytest

from evalgit.base.errors import TrialError
from evalgit.base.processes import Processes
from evalgit.checks.notes import Failure
from evalgit.checks.probes import check_command
from evalgit.checks.workspace import Folder
from evalgit.suite.fields import Verification
from evalgit.suite.schema import Case
from tests.support.submissions import submitted

SCRIPTS = {
    "calls.sh": "#!/bin/sh\nno-such-tool\nexit 1\n",
    "direct": "#!/no/such/python\n",
    "by-env": "#!/usr/bin/env no-such-tool\n",
    "quotes.sh": "#!/bin/sh\necho 'sh: 1: x: not found'\nexit 1\n",
}


@pytest.fixture
def check(tmp_path):
    for name, text in SCRIPTS.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    processes = Processes()

    def check(command, **fields):
        case = Case(
            "a", affected_by=["shop/"], verification=Verification(command=command, **fields)
        )
        check_command(submitted(case, workspace=Folder(str(tmp_path), processes)))

    yield check
    processes.stop()


@pytest.mark.parametrize(
    "command",
    [
        *("no-such-tool", "no-such-tool 2>/dev/null", "! no-such-tool", "no-such-tool 2>&1 | cat"),
        *("bash -c no-such-tool", "env no-such-tool", ".venv/bin/pytest", "/no/such/tool"),
        *("./calls.sh", "./direct", "./by-env", "bash -c ./direct"),
        f"{sys.executable} -m no_such_tool",
    ],
)
def test_a_missing_program_is_an_error(check, command):
    with pytest.raises(TrialError, match="not installed"):
        check(command)


@pytest.mark.parametrize(
    "command",
    [
        *("./gone.sh", '"$PWD/bin/gone"', "sh gone.sh", "bash gone.sh", "bash -c ./gone.sh"),
        *("./quotes.sh", "cat gone", f"{sys.executable} gone.py", f"{sys.executable} -m shop"),
    ],
)
def test_what_the_project_lacks_is_a_failure(check, command):
    with pytest.raises(Failure):
        check(command)


@pytest.mark.parametrize("negative", ["no-such-tool", "no-such-tool || echo FAIL"])
def test_a_negative_that_never_ran_shows_nothing(check, negative):
    with pytest.raises(TrialError) as raised:
        check("ls", negative_command=negative)
    assert raised.value.public == "`negative_command` needs `no-such-tool`, which is not installed"
