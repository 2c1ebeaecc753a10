"""The table of check kinds, and the role of every field."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import evalgit
from evalgit.checks.grading import load_check
from evalgit.suite.check_kinds import KINDS
from evalgit.suite.config import Config, Responder
from evalgit.suite.fields import Evaluator, Verification
from evalgit.suite.roles import CASE_ROLES, CONFIG_ROLES, RESPONDER_ROLES
from evalgit.suite.schema import Case

STRAY = "    stray: str | None = None\n"
ROW = """
    CheckKind(
        ("ending",), "ending:check_ending", "answer",
        applies=lambda case: case.ends_with is not None,
        fields=(Field("ends_with", flag="--ends-with", help="The last words."),),
        teeth=lambda case: [] if case.ends_with else ["every answer ends with nothing"],
    ),"""
MODULE = """
from evalgit.checks.notes import Failure

def check_ending(submission):
    if not submission.given_answer.response.strip().endswith(submission.case.ends_with):
        raise Failure.plain("it ends otherwise")
"""
# What the copy of the package that this runs in makes of them.
FACTS = """
import json
from evalgit.checks.grading import Grader
from evalgit.checks.submission import Submission
from evalgit.cli.case_add import add
from evalgit.curation.audit.weaknesses import _echo_passes
from evalgit.evidence.answers import Answer
from evalgit.gate.weakening.cases import weakened_cases
from evalgit.suite.case_gates import case_problems
from evalgit.suite.json_schema import json_schema
from evalgit.suite.schema import Case
from tests.support.memory import assess

def state(config={}, subject={}, **fields):
    case = {"id": "a", "prompt": "Hi", "expected_response_contains": ["hi"], **fields}
    return assess([case], {}, {"subject": {"command": "bot", "inputs": [], **subject}, **config})

def loss(**given):
    was, now = state(**given), state()
    blocks = any(each.blocks for each in weakened_cases(was.suite, now.suite))
    return [was.cases[0].binding.digest != now.cases[0].binding.digest, blocks]

def grade(text):
    given = Submission(Case("a", prompt="p", ends_with="bye"), Answer(text), None, None, None)
    return [(each.evaluator, each.status) for each in Grader(lambda n, _: n).grade(given, {})]

print(json.dumps({
    "graded": grade("bye") + grade("bye now"),
    "refused": [each.gate for each in case_problems(Case("a", prompt="p", ends_with=""), None)],
    "echo": _echo_passes(Case("a", prompt="Say bye", ends_with="bye"), None),
    "flag": add.make_context("add", ["--ends-with", "bye"]).params["ends_with"],
    "schema": "The last words." in json_schema("cases").decode(),
    "kind": loss(ends_with="bye"),
    "label": loss(title="A"),
    "case": loss(stray="x"),
    "verification": loss(verification={"stray": "x"}),
    "config": loss(config={"stray": "x"}),
    "responder": loss(subject={"stray": "x"}),
}))
"""


def test_every_field_has_a_role():
    nested = {f"verification.{name}" for name in Verification.__struct_fields__}
    assert set(CASE_ROLES) == {*Case.__struct_fields__, *nested}
    assert set(CONFIG_ROLES) == set(Config.__struct_fields__)
    assert set(RESPONDER_ROLES) == set(Responder.__struct_fields__)


def test_every_kind_has_its_function_and_its_names():
    assert all(callable(load_check(kind.function)) for kind in KINDS)
    assert sorted(name for kind in KINDS for name in kind.names) == sorted(get_args(Evaluator))


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    """From a copy of the package with one more kind, and with fields that have no role."""
    source = Path(evalgit.__file__).parent
    copy = tmp_path_factory.mktemp("copy") / "evalgit"
    shutil.copytree(source, copy)

    def insert(name, after, text):
        content = (copy / name).read_text()
        assert content.count(after) == 1
        (copy / name).write_text(content.replace(after, after + text))

    insert("suite/fields.py", "    id: str\n", "    ends_with: str | None = None\n")
    insert("suite/check_kinds.py", "\nKINDS = (", ROW)
    (copy / "checks/ending.py").write_text(MODULE)
    for name, field in (
        ("fields", "title"),
        ("fields", "grep"),
        ("config", "region"),
    ):
        insert(f"suite/{name}.py", f"    {field}: str | None = None\n", STRAY)
    insert("suite/config.py", "    judge: Responder | None = None\n", STRAY)
    env = {"PYTHONPATH": str(source.parent), "HOME": str(copy.parent)}
    done = subprocess.run(
        [sys.executable, "-c", FACTS], cwd=copy.parent, env=env, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_a_kind_is_a_field_a_row_and_a_module(facts):
    assert facts["graded"] == [["ending", "passed"], ["ending", "failed"]]
    assert facts["refused"] == ["teeth"]
    assert (facts["echo"], facts["flag"], facts["schema"]) == (True, "bye", True)
    assert facts["kind"] == [True, True]


def test_a_field_with_no_role_is_in_the_digest_and_its_loss_blocks(facts):
    assert facts["case"] == facts["verification"] == facts["config"] == [True, True]
    assert facts["responder"][0]
    assert facts["label"] == [False, False]
