"""The review of a failure that ends when an agent's sandbox is given other things to hold."""

import json

import pytest

from tests.gate.test_turned_green import CONFIG, review
from tests.support.agent_trees import skill
from tests.support.subjects import case

AGENT = """\
#!/bin/sh
[ "$1" = --version ] && echo "2.1.358 (Claude Code)" && exit
read -r message
printf '{"type": "result", "subtype": "success", "is_error": false, "result": "%%s",' "$(cat %s)"
echo '"num_turns": 1, "modelUsage": {"m": {"inputTokens": 1, "outputTokens": 1}}}'
"""


def configure(project, **keys):
    subject = {"agent": "claude", "model": "m", "executable": str(project.machine.home / "agent")}
    project.write(CONFIG, json.dumps({"subject": subject | keys}))


def record(project, answer):
    project.write(project.machine.home / "answer", answer)
    project.evalgit("run", "--yes", code=int(answer == "no"))
    project.commit()


def fail(project, **keys):
    home = project.machine.home
    project.write(home / "agent", AGENT % (home / "answer"))
    (home / "agent").chmod(0o755)
    project.write("CLAUDE.md", "Rules.\n")
    for path in (".claude/skills/one", ".claude/skills/two", "plugin/skills/three"):
        project.write(f"{path}/SKILL.md", skill(path.rpartition("/")[2]))
    project.write("plugin/.claude-plugin/plugin.json", '{"name": "plugin"}')
    configure(project, **keys)
    project.cases(case("one"))
    record(project, "no")
    project.git("checkout", "-qb", "topic")


@pytest.mark.parametrize("keys", [{"skills": ["one"]}, {"plugins": ["plugin"]}])
def test_other_skills_or_plugins_are_no_fix(project, keys):
    fail(project)
    configure(project, **keys)
    record(project, "yes")
    found = review(project)["loosened"]
    assert found["blocks"] and f"subject.{next(iter(keys))}" in found["message"]


def test_a_moved_pin_is_no_fix_even_beside_an_edit_to_the_rules(project):
    project.write("source.py", "")
    project.commit()
    fail(project, workspace={"commit": project.head()})
    project.evalgit("pin")
    assert project.states() == {"one": "stale"}
    project.append("CLAUDE.md", "This may or may not help.\n")
    record(project, "yes")
    found = review(project)["loosened"]
    assert found["blocks"] and "workspace" in found["message"]


def test_an_edit_to_the_workspaces_folder_is_no_fix(project):
    project.write("Eval/fixtures/hard/task.txt", "hard")
    fail(project, workspace={"folder": "Eval/fixtures/hard"})
    project.write("Eval/fixtures/hard/task.txt", "easy")
    record(project, "yes")
    found = review(project)["loosened"]
    assert found["blocks"] and "task.txt" in found["message"]
