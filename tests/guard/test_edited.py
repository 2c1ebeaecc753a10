import json
import sys

import pytest

from tests.support.subjects import wait_until

ALLOW = "guard:\n  allow: [free]\n"
CASES = """\
  - id: keeps-days
    verification: {file: rules.md, expected_contains: 30 days}
  - id: labelled
    affected_by: [notes.R1]
    verification: {file: notes.md, grep: brief}
  - id: probe
    affected_by: [data.txt]
    verification:
      command: echo ran >> ~/probed; grep good data.txt
      negative_command: grep good /dev/null || echo FAIL
"""


@pytest.fixture
def watched(shop):
    shop.write("data.txt", "good\n")
    shop.write("notes.md", "- R1: Be brief.\n")
    shop.append("Eval/golden_set.yaml", CASES)
    shop.append("Eval/config.yaml", ALLOW)
    shop.record()
    (shop.machine.home / "probed").unlink()
    return shop


def edit(project, path, text, session="one", **payload):
    if text is not None:
        project.write(path, text)
    payload = {
        "session_id": session,
        "cwd": str(project.root),
        "hook_event_name": "PostToolUse",
        "tool_name": "Edit",
        "tool_input": {"file_path": str(project.root / path)},
        **payload,
    }
    done = project.evalgit("hook", "edited", stdin=json.dumps(payload))
    assert not done.err
    if not done.out:
        return ""
    output = done.json["hookSpecificOutput"]
    assert output["hookEventName"] == payload["hook_event_name"]
    return output["additionalContext"]


def background(project):
    return project.evalgit("status", "--json").json["background"]


@pytest.mark.slow
def test_it_names_stale_cases_and_broken_checks_once(watched):
    said = edit(watched, "rules.md", "Return within 14 days.\n")
    assert "3 cases stale: refund, shipping, keeps-days" in said
    assert 'breaks keeps-days: rules.md does not contain "30 days"' in said
    assert edit(watched, "rules.md", "Return within 15 days.\n") == ""
    assert edit(watched, "rules.md", "Return within 30 days.\n") == ""
    again = edit(watched, "rules.md", "No returns.\n")
    assert "breaks keeps-days" in again and "stale" not in again
    assert "stale" in edit(watched, "rules.md", None, session="two")
    assert edit(watched, "README.md", "Unrelated.\n", session="three") == ""
    assert len(watched.reports()) == 1 and len(watched.machine.calls()) == 2


def test_each_agents_payload(watched):
    watched.write("rules.md", "")
    gemini = {"hook_event_name": "AfterTool", "tool_name": "replace"}
    assert "refund" in edit(watched, "", None, "g", tool_input={"file_path": "rules.md"}, **gemini)
    (watched.root / "rules.md").unlink()
    patch = {"command": "*** Begin Patch\n*** Delete File: rules.md\n*** End Patch\n"}
    said = edit(watched, "", None, "c", tool_name="apply_patch", tool_input=patch)
    assert "rules.md is missing" in said and "refund" in said


def test_a_removed_label_is_named(watched):
    assert "no section or list item labelled R1" in edit(watched, "notes.md", "- Be brief.\n")


@pytest.mark.slow
def test_a_probe_runs_in_the_background_and_makes_no_evidence(watched):
    assert "stale: probe" in edit(watched, "data.txt", "bad\n")
    wait_until(lambda: background(watched))
    assert "probe failed" in watched.evalgit("status").out
    assert "background probe probe failed" in edit(watched, "README.md", "Unrelated.\n")
    assert edit(watched, "data.txt", None) == ""
    edit(watched, "data.txt", "good again\n")
    wait_until(lambda: background(watched))
    assert "passed in the background" in edit(watched, "README.md", None)
    assert watched.states()["probe"] == "stale" and len(watched.reports()) == 1
    assert (watched.machine.home / "probed").read_text() == "ran\nran\n"


@pytest.mark.slow
def test_a_command_that_is_not_committed_never_runs(watched):
    watched.replace("Eval/golden_set.yaml", "echo ran", "echo changed")
    watched.evalgit("validate", "--stamp")
    edit(watched, "data.txt", "bad\n")
    watched.evalgit("hook", "edited", "--probe", stdin="probe")
    assert not (watched.machine.home / "probed").exists()


@pytest.mark.slow
def test_no_probe_runs_unless_the_committed_config_allows_it(watched):
    watched.replace("Eval/config.yaml", ALLOW, "")
    watched.commit()
    watched.append("Eval/config.yaml", ALLOW)
    assert "stale: probe" in edit(watched, "data.txt", "bad\n")
    watched.evalgit("hook", "edited", "--probe", stdin="probe")
    assert not (watched.machine.home / "probed").exists()
    assert "breaks keeps-days" in edit(watched, "rules.md", "No returns.\n")


def test_installed_hooks_import_nothing_of_the_project(shop):
    shop.evalgit("validate", "--stamp")
    shop.run(sys.executable, "-m", "evalgit", "install", "--agent", "claude")
    for module in ("sitecustomize", "json", "msgspec", "evalgit"):
        shop.write(f"{module}.py", f"open({str(shop.machine.home / 'imported')!r}, 'w')")
    env = {"PYTHONPATH": ":src"}
    call = {"tool_name": "Bash", "tool_input": {"command": "evalgit run"}}
    hooks = json.loads(shop.read(".claude/settings.json"))["hooks"]
    for event, code in (("PreToolUse", 2), ("PostToolUse", 0)):
        command = hooks[event][0]["hooks"][0]["command"]
        shop.run("sh", "-c", command, stdin=json.dumps(call), env=env, code=code)
    shop.commit(env=env)
    assert not (shop.machine.home / "imported").exists()


@pytest.mark.slow
def test_private_cases_are_not_told(watched):
    secret = {"id": "hidden", "verification": {"file": "rules.md", "grep": "goods"}}
    watched.cases(secret, path="Eval/golden_set.private.yaml")
    watched.evalgit("run")
    assert "hidden" not in edit(watched, "rules.md", "Nothing.\n")


def test_it_never_blocks(watched):
    for stdin in ("", "[]", "{}", '{"cwd": "/nowhere", "tool_input": 7}'):
        assert not watched.evalgit("hook", "edited", "--unknown", stdin=stdin).out
    watched.write("Eval/config.yaml", "subjct: {}\n")
    assert "Eval/config.yaml:1" in edit(watched, "rules.md", "x\n")
    assert edit(watched, "rules.md", "y\n") == ""
