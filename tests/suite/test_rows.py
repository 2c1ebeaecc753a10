"""A case of many rows, from admission to the review. A script stands in for the CLI."""

import json
from xml.etree import ElementTree

import pytest

from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite.admission import Admission
from evalgit.suite.loading import load_suite
from tests.support.agent_trees import skill

# It fires `deploy` for a prompt that has "ship", and logs each prompt.
CLI = """\
#!/bin/sh
read -r line
echo "$line" >> {log}
while [ "$1" != --settings ]; do shift; done
case "$line" in *ship*)
  call='"id":"1","native":"Skill","tool":"Skill","input":{{"skill":"deploy"}}'
  printf '{{"before":%s,%s}}\\n' true "$call" false "$call" > "${{2%/*}}/calls.jsonl"
esac
echo '{{"type":"result","subtype":"success","is_error":false,"result":"Done.",'\\
'"modelUsage":{{"m":{{"inputTokens":1}}}},"total_cost_usd":0.25}}'
"""
SET = {"id": "deploys", "skill": "deploy", "should_trigger": ["ship it", "ship now"]}
SET["should_not_trigger"] = ["undo it"]


def scripted_agent(project, **config):
    """Returns a function that gives the prompts asked since it was last called."""
    log = project.machine.folder / "asked"
    program = project.machine.folder / "cli"
    program.write_text(CLI.format(log=log))
    program.chmod(0o755)
    subject = {"agent": "claude", "model": "m", "executable": str(program)}
    project.write("Eval/config.yaml", json.dumps({"subject": subject, **config}))
    project.write("CLAUDE.md", "Be brief.\n")
    project.write(".claude/skills/deploy/SKILL.md", skill("deploy"))
    project.cases(SET)

    def asked():
        lines = log.read_text().splitlines() if log.exists() else []
        log.write_text("")
        return sorted(json.loads(line)["message"]["content"] for line in lines)

    return asked


@pytest.mark.slow
def test_each_prompt_has_its_own_evidence_and_the_set_is_one_case(project):
    asked = scripted_agent(project)
    assert "Green: 1 of 1 case passed" in project.record().out
    assert asked() == ["ship it", "ship now", "undo it"]
    project.cases({**SET, "should_trigger": ["ship now", "release it", "ship it"]})

    done = project.evalgit("run", "deploys", "--json", "--junit", "../out.xml", code=1)

    assert asked() == ["release it"]
    [case] = done.json["cases"]
    assert (case["id"], case["state"]) == ("deploys", "failed")
    assert case["rows"] == {"passed": 3, "total": 4}
    [test] = ElementTree.parse(project.root / "../out.xml").iter("testcase")
    assert '"release it"' in ElementTree.tostring(test).decode()
    shown = project.evalgit("show", "deploys", "--json").json
    assert shown["prompts"] == ["release it"]
    assert shown["id"] in case["reason"]
    assert project.evalgit("show", shown["id"], "--json").json == shown | {"rows": None}
    project.evalgit("run", "deploys", "--overrule", "a flake", code=1)
    assert asked() == ["release it"]
    project.commit()
    project.evalgit("prune")
    assert project.evalgit("status", "--json").json["cases"][0]["rows"] == case["rows"]


def test_a_set_is_carried_by_its_id(project):
    scripted_agent(project)
    project.record()
    project.append("CLAUDE.md", "Really.\n")
    assert project.evalgit("status", "--json").reasons == {"deploys": "CLAUDE.md changed"}

    project.evalgit("carry", "deploys", "--reason", "a typo")

    assert project.states() == {"deploys": "carried"}


@pytest.mark.parametrize(
    ("prompts", "kinds"),
    [
        (["release it"], {"check_dropped": True}),
        (["ship it", "ship the release"], {"check_changed": False, "loosened": True}),
    ],
)
def test_losing_a_prompt_is_a_weakening(project, prompts, kinds):
    scripted_agent(project)
    project.cases({**SET, "should_trigger": ["ship it", "release it"]})
    project.record(code=1)
    base = project.head()
    project.cases({**SET, "should_trigger": prompts})
    project.record(code=int("release it" in prompts))

    weakened = project.evalgit("diff", base, "--json").json["weakened"]

    assert {each["kind"]: each["blocks"] for each in weakened} == kinds
    assert {each["id"] for each in weakened} == {"deploys"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"skill": "deplyo"}, "Did you mean `deploy`"),
        ({"skill": "other:deploy"}, "is not offered"),
        ({"skills": []}, "is not offered"),
        ({"skill": "twin", "plugins": ["a", "b"]}, "write PLUGIN:NAME"),
        ({"skill": "kit-b:twin", "plugins": ["a", "b"]}, None),
        ({"should_trigger": [], "should_not_trigger": []}, "checks nothing"),
        ({"should_not_trigger": ["ship it"]}, "listed twice"),
        ({"should_trigger": ["/deploy now"]}, "by name"),
        ({"should_trigger": [" "]}, "prompt is empty"),
        ({"skill": None}, "needs `skill`"),
        ({"expected_response_excludes": ["oops"]}, "no other check"),
        ({"subject": "bot"}, "needs an `agent`"),
    ],
)
def test_admission(project, fields, cause):
    scripted_agent(project, subjects={"bot": {"command": "cat"}})
    for name in "ab":
        project.write(f"{name}/.claude-plugin/plugin.json", json.dumps({"name": f"kit-{name}"}))
        project.write(f"{name}/skills/twin/SKILL.md", skill("twin"))
    project.cases({key: value for key, value in (SET | fields).items() if value is not None})
    suite = load_suite(Snapshot.of_worktree(Repository(str(project.root))))

    said = " ".join(each.message for each in Admission(suite).problems(suite.entries["deploys"]))

    assert cause in said if cause else not said
