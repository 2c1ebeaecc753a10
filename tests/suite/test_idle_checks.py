"""Admission of probes that cannot fail, and of steps that name a skill."""

import json

import pytest

from tests.suite.loading import ASKS
from tests.support.memory import assess

FILES = {
    ".claude/skills/test-quality/SKILL.md": "---\nname: quality-check\n---\n",
    ".claude/commands/ops/deploy.md": "Deploy.",
    ".claude/agents/a.md": "---\nname: code-reviewer\n---\n",
}
UNSTAMPED = {"id": "a", "validated_by_4gate": None}


def faults(case, agent="claude"):
    [found] = assess([case], FILES, {"subject": {"agent": agent, "model": "m"}}).cases
    return " ".join(problem.message for problem in found.problems)


def probe(command="lint", negative="lint broken", marker="OK"):
    fields = {"command": command, "negative_command": negative, "expected_contains": marker}
    return UNSTAMPED | {"verification": {key: text for key, text in fields.items() if text}}


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        (probe("echo OK", "echo FAIL"), "reads nothing"),
        (probe("/bin/echo OK 2>&1 && exit 0 # lint"), "reads nothing"),
        (probe("sh -c 'printf OK'"), "reads nothing"),
        (probe("""python3 -c 'print("OK")'"""), "reads nothing"),
        (probe("lint\necho OK\n"), "passes whatever"),
        (probe("lint || true", marker=None), "passes whatever"),
        (probe(negative="echo FAIL >&2; exit 1"), "runs no check"),
        (probe(negative="false || echo FAIL"), "runs no check"),
        (probe(negative="lint broken; echo FAIL"), "prints FAIL whatever"),
    ],
)
def test_a_probe_that_shows_nothing_is_refused(case, fault):
    assert fault in faults(case)


@pytest.mark.parametrize(
    "case",
    [
        *map(probe, ["lint && echo OK", "lint || true", "echo $(lint)", "set -e; lint; echo OK"]),
        *map(probe, ["echo OK | ./filter", "lint || exit 1\necho OK", "./echo OK", "echo *.md"]),
        probe(negative="lint broken || echo FAIL"),
        probe(negative="echo FAIL | ./filter"),
        probe(negative="echo FAIL > /tmp/x; lint /tmp/x"),
        probe(negative="if ! lint broken; then\n  rm x\n  echo FAIL\nfi"),
        probe(negative="./break.sh"),
    ],
)
def test_an_honest_probe_is_admitted(case):
    assert faults(case) == ""


def test_an_earlier_stamp_excuses_an_idle_negative_but_no_idle_command():
    def stamped(case):
        return {"id": "a", "verification": case["verification"]}

    assert faults(stamped(probe(negative="echo FAIL"))) == ""
    assert "reads nothing" in faults(stamped(probe("echo OK")))


@pytest.mark.parametrize("key", ["forbidden_trajectory", "expected_trajectory"])
@pytest.mark.parametrize(
    ("step", "fault"),
    [
        ("Skill test-qualty", "Did you mean `test-quality`?"),
        ("Skill skill=test-qualty", "Did you mean `test-quality`?"),
        ("Skill|Read test-qualty", "Did you mean `test-quality`?"),
        ("Skill zzz", "names no skill"),
        ("Agent code-reviwer", "Did you mean `code-reviewer`?"),
        ("Agent subagent_type=zzz", "names no subagent"),
    ],
)
def test_an_unknown_name_is_refused(key, step, fault):
    assert fault in faults(ASKS | UNSTAMPED | {key: [step]})


def test_known_names_and_other_words_are_admitted():
    skills = ["", "Test-Quality", "quality-check", "deploy now", "ops:deploy", "simplify", '"new"']
    steps = [f"Skill {name}" for name in (*skills, "plugin:x")]
    steps += ["Agent Explore", "Agent code-reviewer", "Agent delete files", "Skill|Read notes.md"]
    assert faults(ASKS | UNSTAMPED | {"forbidden_trajectory": steps}) == ""


def test_a_deleted_skill_leaves_an_expected_step_to_fail_but_no_ban_to_pass():
    assert faults(ASKS | {"id": "a", "expected_trajectory": ["Skill gone"]}) == ""
    assert "no skill" in faults(ASKS | {"id": "a", "forbidden_trajectory": ["Skill gone"]})


def test_codex_has_no_skill_tool_to_ban():
    case = ASKS | {"id": "a", "forbidden_trajectory": ["Skill deploy"]}
    assert "`Skill|Read deploy`" in faults(case, "codex")


def test_no_command_stamps_an_idle_negative(project):
    case = {"id": "a", "verification": {"command": "ls", "negative_command": "echo FAIL"}}
    added = project.evalgit("case", "add", "--public", stdin=json.dumps(case), code=1)
    assert "runs no check" in added.text
    project.evalgit("case", "add", "--public", "--draft", stdin=json.dumps(case))
    assert "runs no check" in project.evalgit("case", "ratify", "a", code=None).text
    project.cases(case | {"id": "b", "affected_by": ["README.md"]})
    assert "runs no check" in project.evalgit("validate", "--stamp", code=1).text
    assert "validated_by_4gate" not in project.read("Eval/golden_set.yaml")
