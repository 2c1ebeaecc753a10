import json

import pytest
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.suite.boards import records as board
from evalgit.suite.boards.document import (
    parse_challenges,
    parse_settings,
)
from evalgit.suite.boards.records import Annotation, Challenge, Sample
from evalgit.suite.boards.roster import parse_roster
from tests.support.boards import ROSTER

SAMPLE = Sample(Challenge("a", "cook", "role-fit", "Soup?", target="Cooks."), "I will\nmake soup.")


def test_both_dialects_give_the_same_fields():
    content = b"""\xef\xbb\xbfchallenges:\r
- {id: a-in, entity: cook, test_type: Boundary, attribute: menu, half: IN, prompt: Hi, target: T}\r
- id: b\r
  entity: cook\r
  test_type: voice\r
  attribute: calm\r
  variant: 1\r
  turns: [{role: user, content: One}, {role: assistant, content: X}, {role: user, content: Two}]\r
"""
    first, second = parse_challenges("c.yaml", content)
    assert (first.role, first.boundary, first.pair_id, first.written) == ("cook", "menu", "a", True)
    assert (second.trait, second.prompts, second.written) == ("calm", ["One", "Two"], False)
    assert (first.word_cap, second.word_cap) == (50, 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cases: []", "a list under `challenges:`"),
        ("challenges: [{role: a}]", "needs an `id`"),
        ("challenges: [{id: a, role: a, test_type: other}]", "`test_type` takes"),
        ("challenges: [{id: a, test_type: voice}]", "has no `role`"),
        ("challenges: [{id: a, role: a, test_type: voice}, {id: a}]", "repeated"),
        ("challenges: [{id: a, role: a, test_type: boundary, pair_id: p}]", "needs `half"),
    ],
)
def test_bad_challenges_name_the_file_and_the_cause(text, cause):
    with pytest.raises(EvalgitError, match=f"c.yaml:1: .*{cause}"):
        parse_challenges("c.yaml", text.encode())


def test_a_misspelt_setting_is_an_error():
    with pytest.raises(EvalgitError, match="Did you mean `gating`"):
        parse_settings("board.yaml", b"gateing: gate")


def test_a_json_roster_may_hold_emoji_nulls_and_other_keys():
    cook = {"purpose": "Soup \U0001f372", "adjacents": None, "colour": [1]}
    content = json.dumps(ROSTER | {"roles": ROSTER["roles"] | {"cook": cook}, "x": 1})
    assert parse_roster("r.json", content.encode()).roles["cook"].purpose == cook["purpose"]


@pytest.mark.parametrize(
    ("sample", "grade", "reason"),
    [
        (SAMPLE, Annotation("a", "pass"), None),
        (SAMPLE, Annotation("a", "fail", "Rash.", "i will make"), None),
        (SAMPLE, Annotation("a", "fit"), "label"),
        (SAMPLE, Annotation("a", "fail", " "), "critique"),
        (SAMPLE, Annotation("a", "fail", "Rash.", "stew"), "span"),
        (SAMPLE, Annotation("b", "pass"), "no answer"),
        (replace(SAMPLE, digest="d"), Annotation("a", "pass"), "regenerated"),
    ],
)
def test_which_grades_apply(sample, grade, reason):
    grades, refused = board.valid_grades([sample], [grade])
    assert bool(grades) == (reason is None)
    assert reason in refused[grade.id] if reason else not refused


def test_a_grade_is_bound_to_its_answer_and_target():
    grade = Annotation("a", "pass", graded=board.graded_hash(SAMPLE))
    assert board.valid_grades([replace(SAMPLE, digest="d")], [grade])[0] == {"a": grade}
    retargeted = replace(SAMPLE, challenge=replace(SAMPLE.challenge, target="Defers."))
    for changed in (replace(SAMPLE, output="No."), retargeted):
        assert board.valid_grades([changed], [grade])[0] == {}


def test_paths_are_from_the_root_or_else_the_folder():
    assert board.resolve_path("b", "r", {"r", "b/r"}.__contains__) == "r"
    assert board.resolve_path("b", "./r", {"b/r"}.__contains__) == "b/r"
