"""SIGKILL at seeded steps of every command that writes. EVALGIT_TEST_MOMENTS=99 tries them all."""

import os
import signal

import pytest

from evalgit.base.files import write_atomically
from tests.support.subjects import case, wait_until, with_bot
from tests.support.writers import SABOTEUR, Writer, survivors, with_private, writers

MOMENTS = int(os.environ.get("EVALGIT_TEST_MOMENTS", 2))
STEPS = ("open", "os.rename", "os.remove", "add", "commit", "/bin/sh")


def kill_at(project, moment, *arguments):
    env = {"PYTHONPATH": SABOTEUR, "SABOTAGE": f"kill {moment}"}
    project.evalgit(*arguments, env=env, code=-signal.SIGKILL)


@pytest.mark.parametrize("name", writers())
@pytest.mark.two_variants
@pytest.mark.slow
def test_a_kill_loses_nothing_and_the_same_command_finishes(shop, name):
    writer = Writer(shop, name)
    for moment in writer.moments(STEPS, MOMENTS):
        code, said = writer.run(f"kill {moment}")
        assert code == -signal.SIGKILL, said
        writer.check_nothing_is_lost()
        writer.check_that_it_finishes()


def test_the_leftover_of_a_private_file_is_never_committed_and_is_cleared_later(shop):
    with_private(shop)
    writer = Writer(shop, "validate")
    for moment in writer.moments(("os.rename",), 99):
        writer.run(f"kill {moment}")
        if left := [p for p in shop.root.glob("Eval/*.tmp/new") if "walrus" in p.read_text()]:
            break
    assert left
    shop.commit()
    shop.git("grep", "walrus", "HEAD", code=1)
    os.utime(left[0].parent, (1, 1))
    shop.evalgit("validate", "--stamp")
    assert not list(shop.root.rglob("*.tmp"))


def test_a_leftover_is_no_input_even_before_it_ignores_itself(shop):
    shop.replace("Eval/config.yaml", "[rules.md]", "['**']")
    shop.write("roster.yaml", "roles: {cook: {}}")
    shop.record()
    kill_at(shop, 0, "board", "derive", "roster.yaml", "--into", "./kitchen")
    assert ".tmp/.gitignore" in shop.git("status", "--porcelain", "-uall").out
    assert set(shop.states().values()) == {"passed"}


def test_clearing_spares_a_write_under_way_and_follows_no_link(tmp_path):
    for name in (".evalgit.00000000.tmp", "theirs"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "new").write_text("kept")
    (link := tmp_path / ".evalgit.11111111.tmp").symlink_to("theirs")
    os.utime(link, (1, 1), follow_symlinks=False)
    write_atomically(str(tmp_path / "file"), b"")
    assert [path.read_text() for path in tmp_path.glob("*.tmp/new")] == ["kept", "kept"]


def test_a_prune_that_is_cut_short_does_not_leave_only_the_pass(project, machine):
    with_bot(project, "print((home / 'word').read_text())")
    for word, code in (("no", 1), ("yes", 0)):
        (machine.home / "word").write_text(word)
        project.evalgit("run", "--all", code=code)
    project.commit()
    project.write("rules.md", "Be brief.\n")
    project.record()
    kill_at(project, 1, "prune")
    project.write("rules.md", "Be kind.\n")
    assert len(project.reports()) == 2
    assert project.states() == {"one": "failed"}


@pytest.mark.slow
def test_a_kill_during_a_trial_leaves_no_child_and_keeps_the_paid_answer(project, machine):
    body = """
    time.sleep(0.3)
    if prompt.strip() == "two" and not (home / "hung").exists():
        os.system("setsid sleep 600 & touch ~/hung; sleep 600")
    print("yes")
    """
    with_bot(project, body, case("one"), case("two"))
    with project.start("run", "-j1") as running:
        wait_until((machine.home / "hung").exists)
        running.kill()
    wait_until(lambda: not survivors(machine))
    assert not list(machine.tmp.iterdir())
    project.evalgit("run")
    assert sorted(machine.calls()) == ["one", "two", "two"]


@pytest.mark.slow
def test_a_kill_while_the_commit_is_rehearsed_leaves_no_folder(shop, machine):
    writer = Writer(shop, "run --commit")
    for moment in writer.moments(("add",), 99):
        kill_at(shop, moment, *writer.arguments)
        wait_until(lambda: not survivors(machine))
        assert not list(machine.tmp.iterdir())
