"""Commands that are started together, and write to the same files."""

import pytest
import yaml

from tests.support.boards import CHALLENGES, make_board
from tests.support.subjects import case, with_bot
from tests.support.terminal import Terminal
from tests.support.writers import (
    PRIVATE_SET,
    Writer,
    files,
    is_scratch,
    lasting,
    with_private,
    writers,
)

# Neither answers until both have been asked, so that two runs record at the same moment.
MEETING = """
while len((home / "calls").read_text().split()) < 2:
    time.sleep(0.005)
print("yes")
"""


def together(project, *commands):
    started = [project.start(*arguments) for arguments in commands]
    ends = [(each.communicate(timeout=120)[0], each.returncode) for each in started]
    assert not any("Traceback" in said for said, _ in ends), ends
    assert not list(filter(is_scratch, files(project)))
    return ends


def all_succeed(project, *commands):
    ends = together(project, *commands)
    assert {code for _, code in ends} == {0}, ends


@pytest.mark.parametrize("name", writers(without=["board annotate", "run --commit"]))
def test_twice_at_once_leaves_what_once_does(shop, name):
    writer = Writer(shop, name)
    next(writer.moments(writer.steps, 1))
    for said, code in together(shop, writer.arguments, writer.arguments):
        assert code == 0 or "the id is taken" in said or "is public already" in said, said
    assert lasting(files(shop)) == lasting(writer.after)
    writer.check_nothing_is_lost()


@pytest.mark.slow
def test_two_runs_both_commit_their_evidence(project):
    with_bot(project, MEETING, case("one"), case("two"))
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nsleep 0.5\n").chmod(0o755)
    all_succeed(project, ("run", "one", "--commit"), ("run", "two", "--commit"))
    project.evalgit("gate")
    assert project.git("status", "--porcelain").out == ""


@pytest.mark.slow
def test_different_edits_to_the_private_set_all_land(shop):
    with_private(shop)
    adds = [("case", "add", "--id", name, "--prompt", name, "--contains", "x") for name in "abc"]
    archive = ("case", "archive", "refund", "--reason", "Old")
    all_succeed(shop, ("validate", "--stamp"), ("case", "promote", "walrus"), archive, *adds)
    assert {each["id"] for each in yaml.safe_load(shop.read(PRIVATE_SET))["cases"]} == set("abc")
    assert "walrus" in shop.read("Eval/cases/walrus.yaml")
    assert "archived" in shop.read("Eval/golden_set.yaml")
    shop.evalgit("validate")


def test_two_roles_are_answered_and_graded_side_by_side(project):
    folder = make_board(project, challenges=CHALLENGES[:4], epochs=1)
    roles = [("diner", "--role", role) for role in ("cook", "waiter")]
    all_succeed(project, *[("board", "run", *role) for role in roles])
    with (
        Terminal(project, "board", "annotate", *roles[0]) as one,
        Terminal(project, "board", "annotate", *roles[1]) as other,
    ):
        for terminal in [one.expect("q quit"), other.expect("q quit")]:
            terminal.press("yyq")
        one.finish()
        other.finish()
    grades = yaml.safe_load(project.read(f"{folder}/annotations.yaml"))["annotations"]
    assert [each["id"] for each in grades] == [each["id"] for each in CHALLENGES[:4]]
