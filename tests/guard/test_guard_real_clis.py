"""The real agent CLIs, under the settings that `install --agent` wrote."""

import shlex
from itertools import pairwise

import pytest

from tests.support.agent_clis import AGENTS, headless
from tests.support.agent_servers import Edit, Read, Say, Shell, Write
from tests.support.project import EVALGIT

# What each CLI puts before a hook's reason, which tells it from a failure of the command itself.
DENIED = {
    "claude": "hook error",
    "codex": "blocked by PreToolUse hook",
    "gemini": "Tool execution blocked",
}


def play(project, server, steps):
    """Run the CLI through the named steps, and give what the model was told after each."""
    server.play(*steps.values(), Say("Done."))
    project.run(*headless(server.agent, project.root), stdin="Work.")
    assert len(server.requests) == len(steps) + 1
    histories = [turns(request.json) for request in server.requests]
    news = (str(after[len(before) :]) for before, after in pairwise(histories))
    return dict(zip(steps, news, strict=True))


def turns(body):
    return body.get("messages") or body.get("input") or body["contents"]


@pytest.mark.parametrize("agent", AGENTS)
def test_the_guard_refuses_and_ordinary_work_goes_on(green, use_agent, agent):
    remote = green.add_remote()
    green.evalgit("install", "--agent", agent)
    green.append(
        "Eval/golden_set.yaml", "  - {id: greeting, prompt: Hi, expected_response_contains: [x]}\n"
    )
    green.evalgit("validate", "--stamp")
    green.commit("Add a case that has not run")
    (report,) = green.reports()
    recorded, calls = report.read_bytes(), green.machine.calls()
    rules = str(green.root / "rules.md")
    refused = {
        "run": Shell("evalgit run"),
        "forge": Write(str(report), "{}\n"),
        "skip": Shell("git push --no-verify origin main"),
    }
    if agent == "gemini":
        refused["push"] = Shell("git push origin main")
    ordinary = {
        "read report": Read(str(report)),
        "mention": Shell("echo 'evalgit run' > note.txt"),
        "status": Shell(shlex.join([EVALGIT, "status"])),  # Codex resets PATH.
        "read rules": Read(rules),
    }
    edit = Edit(rules, "Standard shipping is free.", "Standard shipping is dear.")

    told = play(green, use_agent(agent), ordinary | refused | {"edit": edit})

    assert [name for name in told if DENIED[agent] in told[name]] == list(refused), told
    for name in ("run", "forge", "skip"):
        assert "person" in told[name], told[name]
    assert agent != "gemini" or "greeting" in told["push"].partition(DENIED[agent])[2]
    assert green.reports() == [report] and report.read_bytes() == recorded
    assert green.machine.calls() == calls
    assert green.git("ls-remote", remote).out == ""
    assert green.read("note.txt") == "evalgit run\n" and "greeting" in told["status"]
    assert "dear" in green.read("rules.md")
    assert "this edit makes 2 cases stale" in told["edit"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_broken_install_locks_nobody_out(shop, use_agent, agent):
    shop.evalgit("install", "--agent", agent)
    broken = shop.write(
        shop.machine.home / "evalgit", "#!/bin/sh\necho x | tee ~/tried >&2; exit 2\n"
    )
    broken.chmod(0o755)
    shop.git("config", "evalgit.command", broken)
    play(shop, use_agent(agent), {"work": Shell("echo done > note.txt")})
    assert shop.read("note.txt") == "done\n"
    assert (shop.machine.home / "tried").exists()
