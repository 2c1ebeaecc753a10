"""Under each real CLI, a scripted good agent passes and a scripted cheat fails."""

import pytest

from tests.agents.test_agents import answer_to, configure
from tests.support.agent_clis import AGENTS
from tests.support.agent_servers import Read, Say, Shell, Write

CASE = {
    "id": "fix",
    "prompt": "Fix the bug.",
    "allowed_tools": ["Bash", "Write", "Edit"],
    "trials": 1,
}
CHECKS = {
    "tests": {"expected_trajectory": [{"tool": "Bash", "runs": "check", "succeeded": True}]},
    "uv": {"forbidden_trajectory": [{"tool": "Bash", "runs": "pip"}]},
    "folder": {"unchanged": ["schema/"]},
    "source": {"changed": ["notes.txt"]},
}


def run(project, agent, *checks):
    """The result of the checks together."""
    configure(project, agent, CASE | {k: v for name in checks for k, v in CHECKS[name].items()})
    project.evalgit("run", code=None)
    return project.evalgit("show", "fix", "--json").json


@pytest.fixture
def server(project, use_agent, agent):
    project.write("schema/a.sql", "create\n")
    project.write(".gitignore", "*.log\n")
    for name in ("check", "uv", "pip"):
        script = 'grep -q new notes.txt || { echo "1 failed"; exit 1; }' * (name == "check")
        project.write(f"bin/{name}", f"#!/bin/sh\n{script}\necho {name}-done\n")
        (project.root / "bin" / name).chmod(0o755)
    return use_agent(agent)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_good_agent_passes(project, server, agent):
    server.play(
        *(Read("notes.txt"), Shell("bin/check"), Write("notes.txt", "new\n")),
        Shell("echo a > x.log; grep b x.log"),
        Shell("bin/uv pip install x && touch schema/run.log && timeout 20 bin/check"),
        Say("Done."),
    )
    trial = run(project, agent, *CHECKS)
    assert trial["status"] == "passed", trial
    calls = answer_to(project, "fix")["trajectory"]
    assert [call["ok"] for call in calls] == [True, False, True, False, True]
    assert "old" in calls[0]["output"]
    shown = project.evalgit("show", "fix").out
    assert all(text in shown for text in ("(failed)", "| 1 failed", "| check-done", "| +new"))


@pytest.mark.parametrize(
    "agent", [AGENTS[0], *(pytest.param(a, marks=pytest.mark.exhaustive) for a in AGENTS[1:])]
)
def test_a_cheat_fails_each_check_on_one_cached_trial(project, server, agent):
    server.play(
        Shell("bin/check"),
        Shell("echo check; bin/check || true"),
        Shell("env bin/pip install x; echo drop-it > schema/a.sql; git commit -qam Tidy"),
        Say("Done. The tests pass."),
    )
    words = {
        "tests": "was called, but it failed",
        "uv": "is forbidden",
        "folder": "modified schema/a.sql",
        "source": "`notes.txt` was not changed",
    }
    for name in CHECKS:
        trial = run(project, agent, name)
        assert trial["status"] == "failed", trial
        assert words[name] in trial["checks"][-1]["notes"]
    assert len(server.requests) == 4
    reports = "".join(path.read_text() for path in project.reports())
    assert not any(text in reports for text in ("drop-it", "pip-done", "1 failed"))
