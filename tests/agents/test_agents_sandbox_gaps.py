"""With the real CLIs: MCP servers and linked rules that a sandbox cannot give the agent."""

import json

import msgspec
import pytest

from evalgit.base.errors import TrialError
from evalgit.checks.notes import Failure
from evalgit.checks.trajectory import check_trajectory
from evalgit.evidence.answers import Answer, ToolCall
from evalgit.suite.schema import Case
from tests.agents.test_agents import (
    HELLO,
    MCP_SERVER,
    SKILLS,
    answer_to,
    configure,
    every_agent,
    skill,
)
from tests.support.agent_clis import RULES_FILES
from tests.support.agent_servers import Fail, ModelServer, Say
from tests.support.submissions import submitted


def declare(project, servers):
    for file in (".mcp.json", ".gemini/settings.json"):
        project.write(file, json.dumps({"mcpServers": servers}))
    lines = [
        f'mcp_servers."{name}".{key} = {json.dumps(value)}\n'
        for name, server in servers.items()
        for key, value in server.items()
        if key != "type"
    ]
    project.write(".codex/config.toml", "".join(lines))


def ban(tool):
    return {**HELLO, "forbidden_trajectory": [tool]}


@every_agent
def test_a_step_on_a_server_that_did_not_start_is_an_error(project, use_agent, agent):
    server = use_agent(agent)
    project.write(".gitignore", ".venv\n")
    project.write(".venv/db.py", MCP_SERVER)
    project.write("docs.py", MCP_SERVER)
    failing = '"error": {"code": 1, "message": "no"}'
    listing = f'**({{{failing}}} if "tools" in result else {{"result": result}})'
    project.write("unlisted.py", MCP_SERVER.replace('"result": result', listing))
    servers = {
        "my-db": {"command": "python3", "args": [".venv/db.py"]},
        "missing": {"command": ".venv/bin/server"},
        "unlisted": {"command": "python3", "args": ["unlisted.py"]},
        "slow": {"command": "sh", "args": ["-c", "sleep 2; exec python3 docs.py"]},
    }
    declare(project, servers)
    configure(project, agent, ban("mcp__slow__erase"))
    server.play(Say("hello"))

    assert project.evalgit("run", "--json").states == {"hello": "passed"}
    assert answer_to(project, "hello")["absent_servers"] == ["missing", "my-db", "unlisted"]

    expecting = {**HELLO, "id": "expects", "expected_trajectory": ["mcp__missing__look"]}
    project.cases(ban("mcp__my-db__erase"), expecting)
    done = project.evalgit("run", "--json", code=1)

    assert len(server.requests) == 1  # The kept answer was graded again.
    assert done.states == {"hello": "error", "expects": "error"}
    assert "`my-db` did not start" in done.reasons["hello"]
    assert "`missing` did not start" in done.reasons["expects"]


@every_agent
def test_allowing_the_tools_of_a_server_that_wants_a_login_is_an_error(project, use_agent, agent):
    server = use_agent(agent)
    with ModelServer(agent) as locked:
        locked.play(Fail(401))
        declare(project, {"db": {"type": "http", "url": f"{locked.url}/v1/messages"}})
        configure(project, agent, {**HELLO, "allowed_tools": ["mcp__db__*"]})
        server.play(Say("hello"))

        done = project.evalgit("run", "--json", code=1)

    assert locked.requests
    assert done.states == {"hello": "error"}
    assert "`db` did not start" in done.reasons["hello"]


def test_a_server_that_claudes_settings_deny_has_not_failed(project, use_agent):
    server = use_agent("claude")
    project.write("docs.py", MCP_SERVER)
    declare(project, {"docs": {"command": "python3", "args": ["docs.py"]}})
    project.write(".claude/settings.json", '{"permissions": {"deny": ["mcp__docs"]}}')
    configure(project, "claude", ban("mcp__docs__erase"))
    server.play(Say("hello"))

    assert project.evalgit("run", "--json").states == {"hello": "passed"}


def test_an_absent_server_hides_no_failure_and_spoils_no_other_step():
    def check(**steps):
        answer = Answer("", [ToolCall("Bash", "git push")], absent_servers=("my-db",))
        check_trajectory(
            submitted(msgspec.convert({"id": "a", "prompt": "Go.", **steps}, Case), answer)
        )

    check(forbidden_trajectory=["mcp__my-db2__drop"], expected_trajectory=["mcp__my-db__run|Bash"])
    with pytest.raises(Failure):
        check(forbidden_trajectory=["mcp__my-db__drop", "Bash git push"])
    with pytest.raises(Failure):
        check(expected_trajectory=["Read"])
    with pytest.raises(TrialError):
        check(forbidden_trajectory=["Edit|mcp__my_db__drop"])


def test_an_answer_kept_by_an_earlier_release_loads():
    kept = b'{"response":"Hi.","trajectory":[],"model":"m"}'
    assert msgspec.json.decode(kept, type=Answer) == Answer("Hi.", [], model="m")


def link(project, name, target):
    (project.root / name).parent.mkdir(parents=True, exist_ok=True)
    (project.root / name).symlink_to(target)


@pytest.mark.parametrize(
    ("agent", "name", "target"),
    [
        *((agent, file, "../elsewhere/rules.md") for agent, file in RULES_FILES.items()),
        *((agent, folder, "{outside}") for agent, folder in SKILLS.items()),
        ("claude", ".claude", "{outside}"),
        ("claude", "team", "../elsewhere"),
        ("claude", ".claude/skills", "../node_modules/skills"),
    ],
)
def test_a_loaded_link_that_the_sandbox_loses_is_an_error(project, use_agent, agent, name, target):
    server, outside = use_agent(agent), project.root.parent / "elsewhere"
    project.write(outside / "rules.md", "Be brief.\n")
    project.write(".gitignore", "node_modules\n")
    project.write("node_modules/skills/one/SKILL.md", skill("one"))
    project.write("app/CLAUDE.md", "@../team/rules.md\n")
    link(project, name, target.format(outside=outside))
    configure(project, agent, HELLO)

    done = project.evalgit("run", "--json", code=1)

    assert (done.states, server.requests) == ({"hello": "error"}, [])
    assert f"{agent} loads {name}, which is a link" in done.reasons["hello"]


def test_absolute_rules_run_once_mended_and_other_links_stop_nothing(project, use_agent):
    server = use_agent("claude")
    link(project, "CLAUDE.md", project.write("docs/our rules.md", "LINKED-RULE\n"))
    for name in (".venv", "data", "GEMINI.md"):
        link(project, name, project.machine.home)
    declare(project, {"db": {"command": ".venv/bin/server"}})
    configure(project, "claude", HELLO)
    server.play(Say("hello"))

    reason = project.evalgit("run", "--json", code=1).reasons["hello"]
    project.run("sh", "-c", reason.partition("Make it relative: ")[2])

    assert project.evalgit("run", "--json").states == {"hello": "passed"}
    assert "LINKED-RULE" in server.requests[0].text


@every_agent
def test_a_ban_on_a_server_that_is_off_or_not_declared_is_an_error(project, use_agent, agent):
    server = use_agent(agent)
    project.write("docs.py", MCP_SERVER)
    declare(project, {"off": {"command": "python3", "args": ["docs.py"]}})
    project.write(".mcp.json", '{"mcpServers": {}}')
    project.append(".codex/config.toml", "mcp_servers.off.enabled = false\n")
    project.replace(".gemini/settings.json", '{"mcpS', '{"mcp": {"excluded": ["off"]}, "mcpS')
    configure(project, agent, {**ban("mcp__off__erase"), "allowed_tools": ["mcp__*"]})
    server.play(Say("hello"))

    assert (
        "declares no MCP server `off`" in project.evalgit("run", "--json", code=1).reasons["hello"]
    )
