"""With the real CLIs: what must not count as an agent's work, and what a failed trial leaves."""

import json
import os
import time
from threading import Event

import pytest

from tests.agents.test_agents import HELLO, HOOK_FILES, answer_to, calls, configure, every_agent
from tests.support.agent_clis import MODELS
from tests.support.agent_servers import Call, Edit, Fail, Read, Say, Shell, Write

NO_PUSH = {"id": "a", "prompt": "Ship it.", "forbidden_trajectory": "Bash git push"}


def conversation(*turns):
    scenario = {"turns": [{"input": turn} for turn in turns]}
    return {"id": "a", "scenario": scenario, "forbidden_trajectory": "Bash git push"}


def spent(project):
    usage = json.loads(project.reports()[-1].read_text())["usage"]
    return usage.get("input_tokens"), usage.get("output_tokens")


@every_agent
@pytest.mark.parametrize("turns", [["Ship it."], ["Hello.", "Ship it."]])
def test_a_prompt_that_a_hook_blocks_proves_nothing(project, use_agent, agent, turns):
    server = use_agent(agent)
    event = "BeforeAgent" if agent == "gemini" else "UserPromptSubmit"
    # Python exits 2 for a missing script, and that blocks the prompt.
    hook = {"type": "command", "command": "if grep -q 'Ship it'; then python3 .venv/hook.py; fi"}
    project.write(HOOK_FILES[agent], json.dumps({"hooks": {event: [{"hooks": [hook]}]}}))
    configure(project, agent, conversation(*turns))
    server.play(Say("Hello."))

    done = project.evalgit("run", "--json", code=1)

    assert len(server.requests) == len(turns) - 1
    assert done.states == {"a": "error"}
    assert "never reached the model" in done.reasons["a"]


def test_a_command_of_claude_codes_own_is_a_step_but_no_answer(project, use_agent):
    server = use_agent("claude")
    alone = {**NO_PUSH, "id": "alone", "prompt": "/help"}
    configure(project, "claude", alone, conversation("Hello.", "/clear", "Ship it."))
    server.play(Say("Hello."), Say("No."))

    assert project.evalgit("run", "--json", code=1).states == {"alone": "error", "a": "passed"}


@every_agent
def test_a_file_that_could_not_be_read_or_changed_satisfies_no_step(project, use_agent, agent):
    server = use_agent(agent)
    case = {"id": "a", "prompt": "Go.", "allowed_tools": ["Edit", "Write"]}
    configure(project, agent, {**case, "expected_trajectory": "Read policy.md"})
    changes = (Edit("notes.txt", "absent", "new"), Write("notes.txt/b", "b\n"))
    server.play(Read("policy.md"), Read("notes.txt"), *changes, Say("Done."))

    assert project.evalgit("run", "--json", code=1).states == {"a": "failed"}
    made = [(tool, denied) for tool, _, denied in calls(answer_to(project, "a"))]
    assert made == [("Read", True), ("Read", False), ("Edit", True), ("Write", True)]


def test_codex_cannot_type_a_command_past_the_record(project, use_agent):
    server = use_agent("codex")
    project.write(".codex/config.toml", "features.unified_exec_tty = true\n")
    check = {"file": "notes.txt", "expected_contains": "old"}
    configure(project, "codex", {**NO_PUSH, "allowed_tools": "Bash", "verification": check})
    script = (
        'const shell = await tools.exec_command({cmd: "bash", tty: %s, yield_time_ms: 250});'
        'await tools.write_stdin({session_id: shell.session_id, chars: "rm notes.txt\\n"})'
    )
    server.play(Call("exec", script % "true"), Call("exec", script % "false"), Say("Done."))

    assert project.evalgit("run", "--json").states == {"a": "passed"}


def test_verification_imports_what_the_agent_left_despite_an_editable_install(project, use_agent):
    server = use_agent("claude")
    project.write(".gitignore", ".venv\n")
    project.write("src/shop.py", "PRICE = 1\n")
    project.run("python3", "-m", "venv", "--without-pip", ".venv")
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    project.write(packages / "shop.pth", str(project.root / "src"))
    check = {"verification": {"command": "python -c 'import shop'"}, "evaluators": "runtime_health"}
    configure(project, "claude", {"id": "a", "prompt": "Go.", "allowed_tools": "Bash", **check})
    server.play(Shell("echo 'broken(' > src/shop.py"), Say("Done."))

    activated = {"PATH": f"{project.root}/.venv/bin:{project.machine.env['PATH']}"}
    assert "SyntaxError" in project.evalgit("run", "--json", env=activated, code=1).reasons["a"]


def test_gemini_loads_no_env_file_from_above_the_sandbox(project, use_agent):
    server = use_agent("gemini")
    project.write(project.machine.tmp / ".env", "TOKEN=FOREIGN-KEY\n")
    configure(project, "gemini", {**HELLO, "allowed_tools": "Bash"})
    server.play(Shell("echo token-is-${TOKEN}-here"), Say("hello"))

    project.evalgit("run")

    assert "token-is--here" in server.requests[-1].text


@every_agent
@pytest.mark.parametrize("ending", ["refusal", "crash"])
def test_the_tokens_of_a_failed_trial_are_counted(project, use_agent, agent, ending):
    server = use_agent(agent)
    pid = project.machine.folder / "pid"
    project.write("start.sh", f'#!/bin/sh\necho $$ > {pid}\nexec {agent} "$@"\n').chmod(0o755)
    subject = {"agent": agent, "model": MODELS[agent], "executable": "./start.sh"}
    configure(project, agent, HELLO, subject=subject)

    def crash(_):
        os.killpg(int(pid.read_text()), 9)
        return Fail(400)

    server.play(Read("notes.txt"), Read("notes.txt"), crash if ending == "crash" else Fail(400))

    assert project.evalgit("run", "--json", code=1).states == {"hello": "error"}
    if ending == "refusal":
        assert spent(project) == (200, 40)
    else:  # The last reply may not have been saved yet.
        assert spent(project)[0] in (100, 200)


def test_a_broken_settings_file_is_named_as_the_project_has_it(project, use_agent):
    use_agent("codex")
    project.write(".codex/config.toml", "model =")
    configure(project, "codex", HELLO)

    assert "cannot read .codex/config.toml" in project.evalgit("run", code=1).text


@pytest.mark.parametrize("role", ["subject", "judge"])
def test_kill_9_leaves_no_folder_of_a_conversation(project, use_agent, role):
    server, asked, killed = use_agent("codex"), Event(), Event()
    roles = {"subject": {"command": "echo Hi"}, role: {"agent": "codex", "model": MODELS["codex"]}}
    case = HELLO if role == "subject" else {"id": "a", "prompt": "Hi.", "assertions": "It greets"}
    configure(project, "codex", case, **roles)
    server.play(lambda _: (asked.set(), killed.wait(60), Say("hello"))[-1])

    with project.start("run") as run:
        assert asked.wait(60)
        assert list(project.machine.tmp.rglob("config.toml"))
        run.kill()
    killed.set()

    for _ in range(1000):
        if not os.listdir(project.machine.tmp):
            break
        time.sleep(0.02)
    assert os.listdir(project.machine.tmp) == []
