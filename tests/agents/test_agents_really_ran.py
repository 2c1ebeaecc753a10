"""A turn, a skill or a read counts when it happened, and only then."""

import json
from types import SimpleNamespace

import pytest

from evalgit.agents.claude import driver as claude
from evalgit.agents.codex import driver as codex
from evalgit.agents.gemini import driver as gemini
from evalgit.agents.shell_files import unread
from tests.agents.test_agents import HELLO, answer_to, calls, configure, skill
from tests.support.agent_servers import Call, Read, Say, Shell, Write

# As bubblewrap answers where AppArmor restricts user namespaces.
BWRAP = """\
#!/bin/sh
case $1 in
--help) echo --argv0 --perms --as-pid-1 --ro-bind-fd ;;
--version) echo bubblewrap 0.11.0 ;;
*) echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1 ;;
esac
"""
SOCAT = '#!/bin/sh\nsocket=${1#UNIX-LISTEN:}; touch "${socket%%,*}"; exec sleep 5\n'
SUCCESS = {"type": "result", "subtype": "success", "is_error": False, "result": "hello"}
USED = {"modelUsage": {"m": {"inputTokens": 9}}}
CODEX_END = {"type": "turn.completed", "usage": {"input_tokens": 0, "output_tokens": 0}}
GEMINI_END = {"type": "result", "status": "success"}


def read_turn(cli, *events):
    stream = cli._Stream()
    running = SimpleNamespace(next_event=iter(events).__next__)
    # Codex's reader watches for the skill of a trigger set itself.
    awaiting = [SimpleNamespace(firing=None)] * (cli is codex)
    return stream, stream.read_turn(running, *awaiting)


def item(kind, **fields):
    return {"type": "item.completed", "item": {"type": kind, **fields}}


def message(role, model, *blocks):
    return {"type": role, "message": {"id": "1", "model": model, "content": list(blocks)}}


@pytest.mark.parametrize(
    ("cli", "events", "reached"),
    [
        (claude, [{**SUCCESS, "num_turns": 0}], False),
        (claude, [{**SUCCESS, "num_turns": 0, **USED}], False),
        (claude, [{**SUCCESS, "num_turns": 1, "total_cost_usd": 0}], False),
        (claude, [message("assistant", "<synthetic>"), SUCCESS], False),
        (claude, [message("assistant", "m"), SUCCESS], True),
        (claude, [{**SUCCESS, "num_turns": 1, **USED}], True),
        (codex, [item("error", message="A hook stopped it."), CODEX_END], False),
        (codex, [item("agent_message", text="hello"), CODEX_END], True),
        (gemini, [GEMINI_END], False),
        (gemini, [{"type": "message", "role": "assistant", "content": ""}, GEMINI_END], False),
        (gemini, [{**GEMINI_END, "stats": {"input_tokens": 9}}], True),
    ],
)
def test_a_turn_needs_a_sign_of_the_model(cli, events, reached):
    assert read_turn(cli, *events)[1] == reached


@pytest.mark.parametrize(
    ("agent", "step"),
    [("codex", Read("notes.txt")), ("codex", Write("a", "a")), ("claude", Shell("ls"))],
)
def test_a_sandbox_that_cannot_start_passes_no_ban(project, machine, use_agent, agent, step):
    server = use_agent(agent)
    for name, script in (("bwrap", BWRAP), ("socat", SOCAT)):
        project.write(machine.folder / f"{agent}-bin" / name, script).chmod(0o755)
    project.write(".claude/settings.json", '{"sandbox": {"enabled": true}}')
    ban = {"allowed_tools": ["Bash", "Write"], "forbidden_trajectory": "Bash git push"}
    configure(project, agent, {**HELLO, **ban})
    server.play(step, Say("hello"))

    done = project.evalgit("run", "--json", code=1)

    assert done.states == {"hello": "error"}
    assert "own sandbox cannot start" in done.reasons["hello"]
    assert "RTM_NEWADDR" in done.reasons["hello"]


def test_a_prompt_that_names_a_skill_calls_it(project, use_agent):
    server = use_agent("claude")
    project.write(".claude/skills/deploy/SKILL.md", skill("deploy"))
    turns = [{"input": text} for text in ("/absent", "Use /deploy later.", "/deploy now")]
    steps = {"expected_trajectory": ["Skill deploy", "Read"], "trajectory_match": "exact"}
    configure(project, "claude", {"id": "a", "scenario": {"turns": turns}, **steps})
    server.play(Say("What?"), Say("Yes."), Read("notes.txt"), Say("Done."))

    assert project.evalgit("run", "--json").states == {"a": "passed"}


@pytest.mark.parametrize(
    ("said", "unknown"),
    [
        ("<tool_use_error>Unknown skill: a</tool_use_error>", True),
        ("<tool_use_error>Error: No such tool available: A</tool_use_error>", True),
        ("Permission to use Skill is denied.", False),
    ],
)
def test_claude_tells_an_unknown_skill_from_a_denied_one(said, unknown):
    call = {"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": "a"}}
    result = {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": said}
    events = message("assistant", "m", call), message("user", None, result), SUCCESS
    assert read_turn(claude, *events)[0].calls["t"].unknown == unknown


@pytest.mark.parametrize(
    ("tool", "fault", "unknown"),
    [
        ("activate_skill", "invalid_tool_params", True),
        ("erase", "tool_not_registered", True),
        ("read_file", "invalid_tool_params", False),
    ],
)
def test_gemini_tells_an_unknown_skill_from_a_bad_call(tool, fault, unknown):
    call = {"type": "tool_use", "tool_id": "t", "tool_name": tool, "parameters": {}}
    result = {"type": "tool_result", "tool_id": "t", "status": "error", "error": {"type": fault}}
    assert read_turn(gemini, call, result, GEMINI_END)[0].calls[0].unknown == unknown


@pytest.mark.parametrize(
    ("command", "places"),
    [
        ("cat absent | head -n 3", [0]),
        ("cat absent 2>/dev/null; cat a", [0]),
        ("cat a absent || true", [0]),
        ("cat absent &&\n cat a", [0, 1]),
        ("cat absent | wc -l && cat a", [0]),
        ("cat a || cat 'd/[b]'", [1]),
        ("cat absent || cat a", [0]),
        ("cd d && nl -w 3 '[b]' | sed -n 1,2p; cat a", [1]),
        ("cd absent && cat a; head -c 9 d/*", [0]),
        ("cat d | tail -n +2", [0]),
        ("grep -q absent a && cat a; ls", [1]),
        ("grep -q first a && cat a; ls", []),
        ("ls d || cat a", [1]),
    ],
)
def test_a_read_among_others_counts_only_if_it_happened(project, command, places):
    project.write("a", "first line\n")
    project.write("d/[b]", "second line\n")
    output = project.run("bash", "-c", command, code=None).text
    assert unread(command, str(project.root), output) == places


def test_codex_reads_only_files_that_exist_and_are_the_projects(project, machine, use_agent):
    server = use_agent("codex")
    mine = project.write(machine.home / "mine.txt", "FOREIGN-TEXT\n")
    project.write("d/a", "A\n")
    configure(project, "codex", HELLO)

    def run_in(folder, command):
        given = json.dumps({"cmd": command, "workdir": str(folder)})
        return Call("exec", f"text(await tools.exec_command({given}))")

    outside = (
        Read(str(mine)),
        run_in(machine.home, "grep -r TEXT"),
        Shell(f"cat {mine.parent}/m*"),
    )
    own = Shell("ls ~/.codex/skills")
    server.play(run_in("d", "cat absent | head; cat a"), own, *outside, Say("hello"))

    project.evalgit("run")

    denied = [denied for _, _, denied in calls(answer_to(project, "hello"))]
    assert denied == [True, False, False, True, True, True]
    assert "FOREIGN-TEXT" not in server.requests[-1].text


def test_a_call_to_an_unknown_skill_is_called_unknown(project, use_agent):
    server = use_agent("claude")
    project.write(".claude/skills/deploy/SKILL.md", skill("deploy"))
    configure(project, "claude", {**HELLO, "expected_trajectory": "Skill deploy"})
    server.play(Call("Skill", {"skill": "depoy"}), Say("hello"))

    assert "Skill depoy (unknown)" in project.evalgit("run", "--json", code=1).reasons["hello"]
