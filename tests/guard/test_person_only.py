import json

import click
import pytest

from evalgit.cli.group import evalgit
from evalgit.guard.person_only import reserved_command
from tests.support.project import EVALGIT

AGENT = {"CLAUDECODE": "1"}
FILE_CASE = "  - id: file\n    verification: {file: rules.md, grep: days}\n"


@pytest.fixture
def guarded(shop):
    hook = {"type": "command", "command": "evalgit hook guard"}
    shop.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    shop.append("Eval/golden_set.yaml", FILE_CASE)
    shop.evalgit("validate", "--stamp")
    shop.commit()
    return shop


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("run", "run"),
        ("-- run", "run"),
        ("-C svc run", "run"),
        ("-C --help -Csvc -- run", "run"),
        ("-C run status", None),
        ("run a --overrule --help", "run"),
        ("run a --trigger --dry-run", "run"),
        ("run -- --help", "run"),
        ("proposals accept p --rule --help", "proposals accept"),
        ("run --all --help", None),
        ("run --help", None),
        ("run --dry-run", None),
        ("validate", None),
        ("validate --json --stamp", "validate --stamp"),
        ("case ratify a", "case ratify"),
        ("case -- archive a", "case archive"),
        ("case show run", None),
        ("show run", None),
        ("board derive r --into b", "board derive --into"),
        ("board derive r --into b --check", None),
    ],
)
def test_reserved_commands(line, name):
    assert reserved_command(line.split()) == name


def commands(group, *words):
    for name in group.list_commands(None):
        found = group.get_command(None, name)
        if isinstance(found, click.Group):
            yield from commands(found, *words, name)
        else:
            yield [*words, name], found


def test_every_dry_run_is_open_after_any_flag():
    tried = []
    for words, found in commands(evalgit):
        flags = [name for p in found.params if getattr(p, "is_flag", False) for name in p.opts]
        if "--dry-run" in flags:
            tried.append(" ".join(words))
            assert reserved_command(words)
            assert [flag for flag in flags if reserved_command([*words, flag, "--dry-run"])] == []
    assert {"run", "prune", "case import", "sessions score", "board run"} <= set(tried)


@pytest.mark.parametrize("marker", ["CLAUDECODE", "AI_AGENT", "CODEX_THREAD_ID", "GEMINI_CLI"])
@pytest.mark.two_variants
def test_a_wrapper_does_not_get_an_agent_past_the_guard(guarded, marker):
    guarded.write("Makefile", f"eval:\n\t{EVALGIT} run\n")
    done = guarded.run("make", "eval", env={marker: "1"}, code=2)
    assert "Ask the person" in done.err and not guarded.reports() and not guarded.machine.calls()
    guarded.evalgit("status", env={marker: "1"})
    guarded.run("make", "eval")


def test_nor_does_starting_in_another_folder(guarded):
    done = guarded.evalgit("-C", guarded.root.name, "run", cwd="..", env=AGENT, code=2)
    assert "Ask the person" in done.err and not guarded.reports()


def test_with_no_guard_an_agent_may_run_and_the_report_says_so(shop):
    shop.evalgit("run", "refund", env=AGENT)
    shop.evalgit("run")
    assert [json.loads(path.read_text()).get("agent") for path in shop.reports()] == [
        "claude",
        None,
    ]


def test_a_team_can_allow_free_runs_but_only_in_a_commit(guarded):
    guarded.append("Eval/config.yaml", "guard:\n  allow: [free]\n")
    guarded.evalgit("run", "--free", env=AGENT, code=2)
    guarded.commit()
    assert guarded.evalgit("run", "--free", "--json", env=AGENT).states["file"] == "passed"
    guarded.evalgit("run", env=AGENT, code=2)
    guarded.evalgit("run", "file", "--free", "--overrule", "why", env=AGENT, code=2)
    guarded.replace("Eval/golden_set.yaml", "grep: days", "grep: goods")
    done = guarded.evalgit("run", "--free", "--json", env=AGENT, code=1)
    assert done.states["file"] == "unstamped"
