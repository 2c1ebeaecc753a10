"""A report that a later release wrote gives "upgrade evalgit", and never a verdict."""

import json

import pytest

NEWER = "Eval/EvalHistory/2020-01-01_000000_manual_00000000.json"
UPGRADE = "upgrade evalgit"
SHAPES = {
    "same-keys": lambda report: report | {"format": 3},
    "other-keys": lambda report: {"format": 3, "results": {"refund": "failed"}},
    # A later format may mean something else by this.
    "no-evidence": lambda report: report | {"format": 3, "evidence": False, "cases": []},
}


@pytest.fixture(params=SHAPES)
def ahead(green, request):
    """Green but for one newer report, which is staged; the cache is warm."""
    green.evalgit("gate")
    report = json.loads(green.reports()[0].read_bytes())
    green.write(NEWER, json.dumps(SHAPES[request.param](report)))
    green.git("add", "-A")
    return green


def test_no_command_gives_a_verdict_calls_or_deletes(ahead):
    ahead.commit()
    calls = ahead.machine.calls()
    for command in ("gate", "gate --staged", "status", "run", "run --all", "prune", "show HEAD"):
        answer = ahead.evalgit(*command.split(), "--json", code=2).json
        assert list(answer) == ["error"]
        assert NEWER in answer["error"] and UPGRADE in answer["error"]
    assert ahead.machine.calls() == calls
    assert ahead.git("status", "--porcelain").out == ""

    newest, before, *_ = ahead.evalgit("log", "--json").json["commits"]
    assert (newest["verdict"], before["verdict"]) == ("unreadable", "green")
    assert UPGRADE in newest["error"]
    assert UPGRADE in ahead.evalgit("log").text


def test_no_hook_gives_a_verdict(ahead):
    ahead.add_remote()
    ahead.evalgit("install")
    refused = ahead.commit(code=1).text
    assert UPGRADE in refused
    assert "git rm" not in refused, "the report is sound, and may hold a failure"

    message = ahead.machine.tmp / "message"
    message.write_text("Merge\n")
    assert UPGRADE in ahead.evalgit("hook", "commit-msg", message).err
    assert message.read_text() == "Merge\n"

    ahead.git("commit", "-q", "--no-verify", "-m", "As a teammate's merge brings it")
    assert UPGRADE in ahead.git("push", "origin", "main", code=1).text
    assert ahead.git("ls-remote", "origin").out == ""


def test_its_format_cannot_be_lowered_by_hand(green):
    [report] = green.reports()
    green.replace(report, '"format": 2', '"format": 3')
    green.commit()
    green.replace(report, '"format": 3', '"format": 2')
    green.git("add", "-A")
    assert "was edited" in green.evalgit("hook", "pre-commit", code=1).err
