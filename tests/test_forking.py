"""The forked evalgit that most tests call behaves as a new interpreter does."""

import signal
import subprocess

import pytest

from tests.support.project import EVALGIT
from tests.support.subjects import wait_until, with_bot
from tests.support.writers import survivors


@pytest.mark.parametrize("arguments", ["gate --json", "status", "case import -", "no-such"])
def test_it_says_the_same_and_exits_the_same(shop, machine, arguments):
    forked, fresh = (
        shop.run(program, *arguments.split(), stdin="{", cwd="Eval", code=None)
        for program in (machine.evalgit, EVALGIT)
    )
    assert machine.evalgit != EVALGIT
    assert vars(forked) == vars(fresh)


@pytest.mark.slow
def test_it_takes_the_callers_environment_and_umask(shop, machine):
    shop.write("bot.py", "import os\nprint('30 days free', os.environ['WORD'])\n")
    shop.run("sh", "-c", "umask 077; evalgit run", env={"WORD": "a"})
    assert shop.reports()[0].stat().st_mode & 0o777 == 0o600
    shop.evalgit("run", "--all", code=1)


def test_a_setting_that_python_reads_at_start_gets_a_new_interpreter(project):
    assert "import time" in project.evalgit("--version", env={"PYTHONPROFILEIMPORTTIME": "1"}).err


def test_a_death_by_signal_reaches_the_caller(shop):
    shop.replace("Eval/config.yaml", "python3 bot.py", "kill -9 $PPID")
    shop.evalgit("run", code=-signal.SIGKILL)


def test_it_dies_with_its_caller(project, machine):
    with_bot(project, "time.sleep(600)")
    with subprocess.Popen([machine.evalgit, "run"], cwd=project.root) as running:
        wait_until(machine.calls)
        running.kill()
    wait_until(lambda: not survivors(machine))


@pytest.mark.fresh
def test_a_test_can_do_without_it(project, machine):
    assert project.run("sh", "-c", "command -v evalgit").out.strip() == machine.evalgit == EVALGIT


def test_a_direct_call_moves_more_than_a_pipe_holds(project):
    word = "x" * 100_000
    assert word in project.evalgit(word, stdin=word * 10, code=2).err


def test_a_direct_call_that_times_out_is_ended(project, machine):
    with_bot(project, "time.sleep(600)")
    with pytest.raises(subprocess.TimeoutExpired):
        project.evalgit("run", timeout=0.3)
    wait_until(lambda: not survivors(machine))
