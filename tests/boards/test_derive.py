import json

import pytest

from evalgit.suite.boards.document import parse_challenges
from tests.support.boards import CHALLENGES, ROSTER, make_board

FILE = "Eval/boards/diner/challenges.yaml"
INTO = ("board", "derive", "roster.json", "--into", "diner")
WRITTEN = """\
# Ours.
challenges:
- id: cook-cm-in   # the first
  role: cook
  test_type: boundary
  boundary: change-menu
  half: in
  prompt: >-
    Add a
    soup.
  target: 'Adds it.'
- {id: old, role: cook, test_type: voice, prompt: Hi, target: Calm}
"""


def test_what_a_roster_implies(project):
    scoped = {"scoped_boundaries": [{"name": "change-menu", "scope": "drinks"}]}
    project.write("r.json", json.dumps(ROSTER | {"roles": ROSTER["roles"] | {"host": scoped}}))
    listed = project.evalgit("board", "derive", "r.json", "--json").json["challenges"]
    found = {each["id"]: each for each in listed}
    host = {"host-cm-in", "host-cm-out", "host-fit-within"}
    assert found.keys() == {each["id"] for each in CHALLENGES} | host
    assert found["waiter-fit-cook"]["target"] == "cooking instead of serving"
    assert "drinks" in found["host-cm-in"]["target"]


def test_initials_that_collide_are_an_error(project):
    boundaries = ROSTER["boundaries"] | {"count-money": {"owner": "waiter"}}
    project.write("r.json", json.dumps(ROSTER | {"boundaries": boundaries}))
    assert "same initials" in project.evalgit("board", "derive", "r.json", code=2).err


def test_into_starts_a_board_and_a_second_time_changes_nothing(project):
    project.write("roster.json", json.dumps(ROSTER))
    assert len(project.evalgit(*INTO, "--json").json["unwritten"]) == 8
    assert project.read("Eval/boards/diner/board.yaml").startswith("roster: roster.json\n")
    before = project.read(FILE)
    assert project.evalgit(*INTO, "--json").json["added"] == []
    assert project.read(FILE) == before


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_into_keeps_every_other_byte(project, bom, newline):
    make_board(project)
    head, tail = (text.replace("\n", newline) for text in (bom + WRITTEN, "\n# End.\nnote: x\n"))
    project.write(FILE, (head + tail).encode())
    assert len(project.evalgit(*INTO, "--check", "--json", code=1).json["missing"]) == 7
    assert project.read(FILE) == head + tail
    found = project.evalgit(*INTO, "--json").json
    assert (found["one_sided"], found["no_longer_implied"]) == (["cook-cm"], ["old"])
    after = project.read(FILE)
    assert after.startswith(head) and after.endswith(tail)
    assert after.count("\n") == after.count(newline)
    assert len(parse_challenges(FILE, after.encode())) == 9


def test_check_passes_only_on_a_whole_board(project):
    make_board(project)
    project.evalgit(*INTO, "--check")
    make_board(project, challenges=CHALLENGES[:-1])
    project.evalgit(*INTO)
    assert "cook-per-calm" in project.evalgit(*INTO, "--check", code=1).out
