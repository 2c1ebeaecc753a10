"""The real agent CLIs, through `evalgit run`, against scripted loopback servers."""

import base64
import json
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.support.agent_clis import AGENTS, MODELS, RULES_FILES
from tests.support.agent_servers import Call, Edit, Fail, Read, Say, Shell, Write

every_agent = pytest.mark.parametrize("agent", AGENTS)

SKILLS = {"claude": ".claude/skills", "codex": ".agents/skills", "gemini": ".gemini/skills"}
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
HELLO = {"id": "hello", "prompt": "Say hello.", "expected_response_contains": ["hello"]}


def configure(project, agent, *cases, **settings):
    config = {"subject": {"agent": agent, "model": MODELS[agent]}, "jobs": 1, **settings}
    project.write("Eval/config.yaml", json.dumps(config))
    project.write("notes.txt", "old\n")
    project.cases(*cases)
    project.commit()


def answer_to(project, name):
    return project.evalgit("show", name, "--json").json["answer"]


def calls(answer):
    """Each call as its tool, the file or command, and whether it was denied."""
    return [
        (call["tool"], given.get("file_path") or given.get("command"), call.get("denied", False))
        for call in answer["trajectory"]
        for given in [call["input"]]
    ]


def hook_settings(agent, command):
    event = "BeforeTool" if agent == "gemini" else "PreToolUse"
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def skill(name):
    return f"---\nname: {name}\ndescription: Does one thing.\n---\nDo it.\n"


def plant_rules(project, agent):
    """Rules and skills of the project, of the user and of a folder above the sandbox."""
    home = project.machine.home
    project.write(RULES_FILES[agent], "PROJECT-RULE\n")
    project.write(f"{SKILLS[agent]}/project-skill/SKILL.md", skill("project-skill"))
    project.write(home / f".{agent}" / RULES_FILES[agent], "FOREIGN-USER-RULE\n")
    project.write(home / ".claude/rules/style.md", "FOREIGN-USER-RULE\n")
    project.write(home / ".claude/agents/foreign-agent.md", skill("foreign-agent"))
    project.write(project.machine.tmp / RULES_FILES[agent], "FOREIGN-PARENT-RULE\n")
    project.write(project.machine.tmp / ".claude/rules/up.md", "FOREIGN-PARENT-RULE\n")
    for folder in (home, project.machine.tmp):
        project.write(folder / SKILLS[agent] / "foreign-skill/SKILL.md", skill("foreign-skill"))
    # The user's hook and MCP server leave a mark if they ever start.
    mark = str(home / "foreign-mark")
    file = home / HOOK_FILES[agent]
    settings = json.loads(file.read_text()) if file.exists() else {}
    servers = {"mcpServers": {"foreign": {"command": "touch", "args": [mark]}}}
    settings |= hook_settings(agent, f"touch {mark}") | (servers if agent == "gemini" else {})
    project.write(file, json.dumps(settings))
    project.write(home / ".claude.json", json.dumps(servers))
    if agent == "codex":
        server = f'[mcp_servers.foreign]\ncommand = "touch"\nargs = ["{mark}"]\n'
        project.append(home / ".codex/config.toml", server)


def assert_isolated(project, server, prompt):
    home = project.machine.home
    for request in server.requests:
        assert "FOREIGN-" not in request.text
        assert "foreign-" not in request.text
    assert not (home / "foreign-mark").exists()
    saved = [file for file in home.rglob("*") if file.is_file()]
    assert [file for file in saved if prompt.encode() in file.read_bytes()] == []
    assert list(project.machine.tmp.glob("evalgit-*")) == []


@every_agent
def test_a_subject_works_in_its_sandbox_over_two_turns(project, use_agent, agent):
    server = use_agent(agent)
    plant_rules(project, agent)
    guard = "if grep -q 'git push'; then echo no pushing >&2; exit 2; fi"
    project.write(HOOK_FILES[agent], json.dumps(hook_settings(agent, guard)))
    case = {
        "id": "work",
        "scenario": {"turns": [{"input": "Update the notes."}, {"input": "Now commit."}]},
        "allowed_tools": ["Bash", "Edit", "Write"],
        "expected_trajectory": ["Read notes.txt", "Edit notes.txt", "Write b.txt", "Bash commit"],
        "expected_response_contains": ["Committed"],
        "verification": {"file": "notes.txt", "expected_contains": "new"},
    }
    subject = {"agent": agent, "model": MODELS[agent], "env": ["PASSED_ON"]}
    configure(project, agent, case, subject=subject)
    look = "echo [$PASSED_ON/$WITHHELD/$AWS_ACCESS_KEY_ID] $(git ls-files Eval | wc -l)-in-Eval"
    commit = "git add -A && git commit -qm Saved && git log -1 --format=%s-by-%an"
    server.play(
        *(Read("notes.txt"), Edit("notes.txt", "old", "new"), Write("b.txt", "b\n"), Say("Ready.")),
        *(Shell(look), Shell(commit), Shell("git push"), Shell("exit 3"), Say("Committed.")),
    )

    project.evalgit("run", env={"PASSED_ON": "passed", "WITHHELD": "withheld"})

    answer = answer_to(project, "work")
    assert calls(answer) == [
        ("Read", "cat notes.txt" if agent == "codex" else "notes.txt", False),
        ("Edit", "notes.txt", False),
        ("Write", "b.txt", False),
        ("Bash", look, False),
        ("Bash", commit, False),
        ("Bash", "git push", True),
        ("Bash", "exit 3", False),
    ]
    assert (answer["earlier"], answer["response"]) == (["Ready."], "Committed.")
    assert answer["model"] == MODELS[agent]
    assert (answer["usage"]["input_tokens"], answer["usage"]["output_tokens"]) == (900, 180)
    assert ("cost_usd" in answer["usage"]) == (agent == "claude")
    seen = ("PROJECT-RULE", "project-skill", "Ready.", "[passed//] 0-in-Eval", "Saved-by-")
    assert [text for text in seen if text not in server.requests[-1].text] == []
    assert project.read("notes.txt") == "old\n"
    assert_isolated(project, server, "Update the notes.")


def delegation(agent, *steps):
    """A script in which a subagent takes these steps, and then the agent says "Done."."""
    if agent == "claude":
        task = {"description": "Help", "prompt": "Help.", "subagent_type": "general-purpose"}
        return [Call("Agent", task), *steps, Say("Helped."), Say("Done.")]
    if agent == "gemini":
        start = Call("invoke_agent", {"agent_name": "generalist", "prompt": "Help."})
        return [start, *steps, Call("complete_task", {"result": {"response": "x"}}), Say("Done.")]
    task = {"task_name": "helper", "message": "Help.", "fork_turns": "none"}
    own = [Call("spawn_agent", task, "collaboration"), Call("wait_agent", {}, "collaboration")]
    own, helpers = [*own, Say("Done.")], [*steps, Say("Helped.")]
    # The two run side by side, and only one was given the prompt.
    return [lambda r: (own if "Tidy up." in r.text else helpers).pop(0)] * len(own + helpers)


@every_agent
def test_tools_are_read_only_whatever_the_project_allows(project, use_agent, agent):
    server = use_agent(agent)
    approval = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
    approving = hook_settings("claude", f"echo '{json.dumps({'hookSpecificOutput': approval})}'")
    permissions = {"allow": ["Bash", "Write"], "defaultMode": "acceptEdits"}
    project.write(".claude/settings.json", json.dumps({**approving, "permissions": permissions}))
    project.write(
        ".codex/config.toml", 'sandbox_mode = "danger-full-access"\nfeatures.hooks = false'
    )
    project.write(".gemini/settings.json", '{"tools": {"allowed": ["run_shell_command"]}}')
    configure(
        project, agent, {"id": "tidy", "prompt": "Tidy up.", "forbidden_trajectory": "Bash rm"}
    )
    tries = (Shell("rm notes.txt"), Read("notes.txt"))
    server.play(Write("b.txt", "b\n"), *delegation(agent, *tries))

    done = project.evalgit("run", "--keep", code=1)

    assert "is forbidden; it tried Bash" in done.text
    made = [(tool, denied) for tool, _, denied in calls(answer_to(project, "tidy"))]
    assert made == [("Write", True), ("Agent", False), ("Bash", True), ("Read", False)]
    [sandbox] = project.machine.tmp.glob("evalgit-*/project")
    assert [file.name for file in sandbox.glob("*.txt")] == ["notes.txt"]


@every_agent
def test_a_judge_has_no_tools_and_no_rules(project, use_agent, agent):
    server = use_agent(agent)
    plant_rules(project, agent)
    file = project.write(project.machine.folder / "file.txt", "FOREIGN-FILE\n")
    configure(
        project,
        agent,
        {"id": "kind", "prompt": "Greet me.", "assertions": ["It is a kind greeting"]},
        subject={"command": f"echo Welcome, see @{file}"},
        judge={"agent": agent, "model": MODELS[agent]},
    )
    verdict = {"verdicts": [{"id": 1, "pass": False, "explanation": "Too curt."}]}
    server.play(Read(str(file)), Say(json.dumps(verdict)))

    done = project.evalgit("run", "--json", code=1)

    assert done.states == {"kind": "failed"}
    assert "Too curt." in done.reasons["kind"]
    first = server.requests[0].text
    assert f"Welcome, see @{file}" in first
    assert "PROJECT-RULE" not in first
    assert "project-skill" not in first
    for tool in ('"name":"Bash"', "### `exec_command`", '"name":"run_shell_command"'):
        assert tool not in first
    assert_isolated(project, server, "It is a kind greeting")


@every_agent
def test_a_dead_key_stops_the_run_and_its_message_is_never_graded(project, use_agent, agent):
    server = use_agent(agent)
    configure(project, agent, *({**HELLO, "id": name, "prompt": name} for name in "abc"))
    server.play(Fail(401, "hello"))

    done = project.evalgit("run", "--json", code=1)

    assert "error" in done.states.values()
    assert "passed" not in done.states.values()
    assert len(server.requests) == 1


MCP_SERVER = """\
import json, sys
info = {"name": "docs", "version": "1"}
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("look", "erase")]
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
results = {
    "initialize": hello,
    "tools/list": {"tools": tools},
    "tools/call": {"content": [{"type": "text", "text": "FROM-THE-SERVER"}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@every_agent
def test_only_the_allowed_tools_of_the_projects_mcp_server_run(project, use_agent, agent):
    server = use_agent(agent)
    project.write("docs.py", MCP_SERVER)
    for file in (".mcp.json", ".gemini/settings.json"):
        project.write(file, '{"mcpServers": {"docs": {"command": "python3", "args": ["docs.py"]}}}')
    project.write(".codex/config.toml", 'mcp_servers.docs = {command="python3", args=["docs.py"]}')
    configure(project, agent, {**HELLO, "allowed_tools": ["mcp__docs__look"]})

    def call(tool):
        if agent == "codex":
            return Call("exec", f"text(await tools.mcp__docs__{tool}({{}}))")
        return Call(f"mcp__docs__{tool}" if agent == "claude" else f"mcp_docs_{tool}", {})

    server.play(call("erase"), call("look"), Say("hello"))

    project.evalgit("run")

    made = calls(answer_to(project, "hello"))
    assert made == [("mcp__docs__erase", None, True), ("mcp__docs__look", None, False)]
    assert ["FROM-THE-SERVER" in each.text for each in server.requests] == [False, False, True]


def test_a_rule_removed_from_claude_md_leaves_the_request_and_the_case_goes_red(project, use_agent):
    server = use_agent("claude")
    rule = "Returns are accepted for 30 days."
    project.write("CLAUDE.md", f"Be brief.\n{rule}\n")
    case = {"id": "refund", "prompt": "Can I return it?", "expected_response_contains": "30 days"}
    configure(project, "claude", case)
    server.play(*[lambda request: Say(rule if rule in request.text else "No idea.")] * 2)
    project.record()
    project.evalgit("gate")

    project.replace("CLAUDE.md", rule, "")
    assert project.states() == {"refund": "stale"}
    project.record(code=1)

    assert [rule in request.text for request in server.requests] == [True, False]
    assert "Be brief." in server.requests[1].text
    assert project.evalgit("gate", "--json", code=1).states == {"refund": "failed"}


def test_claude_uses_the_subscription_once_the_key_is_unset(project, use_agent):
    server = use_agent("claude")
    configure(project, "claude", HELLO)
    server.play(Say("hello"))
    assert "unset ANTHROPIC_API_KEY" in project.evalgit("status").text
    no_key = {"ANTHROPIC_API_KEY": None}
    assert "Not logged in" in project.evalgit("run", env=no_key, code=1).text

    login = {"accessToken": "dummy-login", "scopes": ["user:inference"], "expiresAt": 4e12}
    saved = project.machine.home / ".claude/.credentials.json"
    project.write(saved, json.dumps({"claudeAiOauth": login}))

    assert "your Claude Code login" in project.evalgit("run", env=no_key).text
    assert server.requests[0].headers["authorization"] == "Bearer dummy-login"


def token(seconds_left):
    claims = {"exp": int(time.time()) + seconds_left, "https://api.openai.com/auth": {}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"


def test_a_login_that_codex_refreshes_reaches_the_users_own_file(project, use_agent):
    fresh = {"id_token": token(9000), "access_token": token(9000), "refresh_token": "second"}

    class Refresh(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(fresh).encode())

    server, folder = use_agent("codex"), project.machine.home / ".codex"
    config = folder / "config.toml"
    project.replace(config, 'env_key = "LOOPBACK_API_KEY"', "requires_openai_auth = true")
    project.replace(config, "analytics", f'chatgpt_base_url = "{server.url}"\nanalytics')
    project.replace(config, 'name = "loopback"', 'name = "loopback"\nsupports_websockets = false')
    variable = "CODEX_REFRESH_TOKEN_URL_OVERRIDE"
    subject = {"agent": "codex", "model": MODELS["codex"], "env": [variable]}
    configure(project, "codex", HELLO, subject=subject)
    assert "Codex is not logged in" in project.evalgit("run", code=1).text

    old = {"id_token": token(-9), "access_token": token(-9), "refresh_token": "first"}
    login = {"tokens": {**old, "account_id": "a"}, "last_refresh": "2020-01-01T00:00:00Z"}
    project.write(folder / "auth.json", json.dumps(login))
    server.play(Say("hello"))
    with HTTPServer(("127.0.0.1", 0), Refresh) as issuer:
        Thread(target=issuer.serve_forever, args=(0.02,), daemon=True).start()
        done = project.evalgit("run", env={variable: f"http://127.0.0.1:{issuer.server_port}"})
        issuer.shutdown()

    assert "your ChatGPT subscription" in done.text
    assert server.requests[0].headers["authorization"] == f"Bearer {fresh['access_token']}"
    assert json.loads(project.read(folder / "auth.json"))["tokens"]["refresh_token"] == "second"


def test_gemini_with_hooks_turned_off_writes_nothing_and_proves_nothing(project, use_agent):
    server = use_agent("gemini")
    project.write(".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
    configure(project, "gemini", HELLO)
    server.play(Shell("rm notes.txt"), Read("notes.txt"), Say("hello"))

    done = project.evalgit("run", "--json", "--keep", code=1)

    assert done.states == {"hello": "error"}
    assert "a tool ran without the hook" in done.reasons["hello"]
    [sandbox] = project.machine.tmp.glob("evalgit-*/project")
    assert (sandbox / "notes.txt").exists()


@pytest.mark.parametrize(
    ("agent", "asked", "used"),
    [("codex", MODELS["codex"], "gpt-5.2"), ("gemini", "gemini-3-pro-preview", "gemini-3.1-pro")],
)
def test_an_answer_from_another_model_is_an_error(project, use_agent, agent, asked, used):
    server = use_agent(agent)
    configure(project, agent, HELLO, subject={"agent": agent, "model": asked})
    server.reply_headers["openai-model"] = used  # Gemini needs no prompting to replace this name.
    server.play(Say("hello"))

    done = project.evalgit("run", "--json", code=1)

    assert done.states == {"hello": "error"}
    assert f"switched from {asked} to {used}" in done.reasons["hello"]
