"""Trigger sets under the real CLIs."""

import json

import pytest

from tests.support.agent_clis import MODELS
from tests.support.agent_servers import Call, Fail, Read, Say, Shell
from tests.support.agent_trees import bound_paths, plant, skill

each_agent = pytest.mark.parametrize(
    "agent",
    ["claude", *(pytest.param(a, marks=pytest.mark.exhaustive) for a in ("codex", "gemini"))],
)
DEPLOY, ROLLBACK = (f"plugins/kit/skills/{name}/SKILL.md" for name in ("deploy", "rollback"))


def set_up(project, agent, **lists):
    subject = {"agent": agent, "model": MODELS[agent]}
    plant(project, {DEPLOY: skill("deploy"), ROLLBACK: skill("rollback")})
    if agent == "codex":
        (project.root / ".agents").mkdir()
        (project.root / ".agents/skills").symlink_to("../plugins/kit/skills")
    else:
        manifest = ".claude-plugin/plugin.json" if agent == "claude" else "gemini-extension.json"
        project.write(f"plugins/kit/{manifest}", '{"name": "kit", "version": "1.0.0"}')
        subject["plugins"] = ["plugins/kit"]
    project.write("Eval/config.yaml", json.dumps({"subject": subject, "jobs": 1}))
    project.cases({"id": "deploys", "skill": "deploy", **lists})
    project.commit()


def fire(agent, name):
    if agent == "codex":
        return Read(f".agents/skills/{name}/SKILL.md")
    if agent == "claude":
        return Call("Skill", {"skill": f"kit:{name}"})
    return Call("activate_skill", {"name": name})


@each_agent
def test_a_good_agent_fires_the_skill_and_is_stopped_there(project, use_agent, agent):
    server = use_agent(agent)
    set_up(project, agent, should_trigger=["Ship it."])
    # A trial that went on would meet this error.
    server.play(fire(agent, "deploy"), Fail(400))

    done = project.evalgit("run", "--json")

    assert done.json["cases"][0]["rows"] == {"passed": 1, "total": 1}
    assert bound_paths(project, [DEPLOY, ROLLBACK]) == {DEPLOY}
    if agent != "codex":  # Its next request may be out before it is ended.
        assert len(server.requests) == 1
        assert done.json["run"]["usage"]["input_tokens"]
    if agent == "claude":
        assert done.json["run"]["usage"]["cost_usd"]


@each_agent
def test_the_neighbour_is_not_the_skill(project, use_agent, agent):
    server = use_agent(agent)
    set_up(project, agent, should_trigger=["Ship it."], should_not_trigger=["Undo it."])
    server.play(*[fire(agent, "rollback"), Say("I used the deploy skill.")] * 2)

    done = project.evalgit("run", "--json", code=1)

    assert done.json["cases"][0]["rows"] == {"passed": 1, "total": 2}
    assert 'failed: "Ship it."' in done.reasons["deploys"]
    assert "`deploy` did not fire; the agent chose `rollback`" in done.reasons["deploys"]


@each_agent
def test_a_skill_that_fires_late_breaks_a_ban(project, use_agent, agent):
    server = use_agent(agent)
    set_up(project, agent, should_not_trigger=["Undo it."])
    server.play(fire(agent, "rollback"), fire(agent, "deploy"), Say("Done."))

    done = project.evalgit("run", "--json", code=1)

    assert "`deploy` fired, but should not" in done.reasons["deploys"]


@each_agent
def test_an_error_is_not_a_skill_that_kept_quiet(project, use_agent, agent):
    server = use_agent(agent)
    set_up(project, agent, should_not_trigger=["Undo it."])
    server.play(fire(agent, "rollback"), Fail(400))

    assert project.evalgit("run", "--json", code=1).states == {"deploys": "error"}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("command", "state"),
    [
        ("cd .agents/skills/deploy && cat SKILL.md", "failed"),
        ("cat .agents/skills/d*/SKILL.md", "failed"),
        ("cd .agents/skills/rollback && cat SKILL.md", "passed"),
        ("ls .agents/skills/deploy/SKILL.md", "passed"),
    ],
)
def test_codex_fires_a_skill_by_reading_it_in_any_way(project, use_agent, command, state):
    server = use_agent("codex")
    set_up(project, "codex", should_not_trigger=["Undo it."], allowed_tools=["Bash"])
    server.play(Shell(command), Say("Done."))

    done = project.evalgit("run", "--json", code=int(state == "failed"))

    assert done.states == {"deploys": state}
