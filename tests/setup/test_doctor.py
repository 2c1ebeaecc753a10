import json
import subprocess

import pytest

from evalgit.git.repository import Repository
from evalgit.setup.doctor import setup
from evalgit.suite.agent_profiles import PROFILES
from tests.support.project import Project

SETTINGS = {agent: each.hook_file for agent, each in PROFILES.items()}


def problems(project, **options):
    done = project.evalgit("doctor", "--json", code=None, **options)
    found = [each for each in done.json["findings"] if each["level"] == "problem"]
    assert done.code == bool(found) == (not done.json["ok"])
    assert all(each["command"] or each["advice"] for each in found)
    return {each["check"]: each for each in found}


def cured(project, check):
    project.run("sh", "-c", problems(project)[check]["command"])
    assert check not in problems(project)


def guard(project, agent):
    """Install a guard, and approve it as the agent would."""
    project.evalgit("install", "--agent", agent)
    home = Project(project.machine, project.machine.home)
    home.write(".gemini/trustedFolders.json", json.dumps({str(project.root): "TRUST_FOLDER"}))
    home.write(
        ".codex/config.toml",
        f"""
        projects."{project.root}".trust_level = "trusted"
        hooks.state."{project.root}/.codex/hooks.json:pre_tool_use:0:0".trusted_hash = "sha256:0"
        """,
    )
    return home


def change_guard(project, agent, group=None, handler=None, top=None):
    settings = json.loads(project.read(SETTINGS[agent]))
    first = settings["hooks"]["BeforeTool" if agent == "gemini" else "PreToolUse"][0]
    first.update(group or {})
    first["hooks"][0].update(handler or {})
    project.write(SETTINGS[agent], json.dumps(settings | (top or {})))


@pytest.fixture
def wired(shop):
    shop.evalgit("install")
    return shop


def test_a_whole_set_up_passes_and_nothing_changes(wired):
    for agent in SETTINGS:
        guard(wired, agent)

    def files():
        return {p: p.read_bytes() for p in wired.machine.folder.rglob("*") if p.is_file()}

    before = files()
    said = wired.evalgit("doctor").out
    assert said.count("denied a test call") == 3
    assert files() == before
    assert wired.evalgit("doctor", cwd="Eval").out.count("in this subfolder") == 2


FRAMEWORK = "repos: [{repo: local, hooks: [{id: evalgit-gate}]}]"
BREAKAGES = [
    ("missing", "rm .git/hooks/pre-push"),
    ("not-executable", "chmod -x .git/hooks/pre-push"),
    ("overwritten", "printf '#!/bin/sh\\n' > .git/hooks/pre-commit"),
    ("shadowed", "git config core.hooksPath other"),
    ("hooks-path", "git config core.hooksPath /dev/null"),
    ("command", "git config evalgit.command /gone/evalgit"),
    ("command", "git config evalgit.command /bin/true"),
    ("crlf", r"perl -pi -e 's/\n/\r\n/' .git/hooks/pre-push"),
    ("not-wired", f"rm .git/hooks/pre-push; echo '{FRAMEWORK}' > .pre-commit-config.yaml"),
    ("private-not-ignored", "echo 'cases: []' > Eval/golden_set.private.yaml"),
    ("private-tracked", "mkdir Eval/private; touch Eval/private/a; git add -f Eval"),
    ("reports-ignored", "echo '*.json' > .gitignore"),
    ("reports-ignored", "echo EvalHistory > .gitignore"),
]


@pytest.mark.parametrize(("check", "breakage"), BREAKAGES)
def test_the_printed_fix_cures(wired, check, breakage):
    wired.run("sh", "-c", breakage)
    cured(wired, check)


@pytest.mark.parametrize(
    ("agent", "check", "change"),
    [
        ("claude", "matcher", {"group": {"matcher": "bash|Edit|Write"}}),
        ("codex", "matcher", {"group": {"matcher": "Bash"}}),
        ("claude", "entry", {"handler": {"if": "Bash(npm *)"}}),
        ("claude", "entry", {"handler": {"asyncRewake": True}}),
        ("gemini", "timeout", {"handler": {"timeout": 10}}),
    ],
)
@pytest.mark.two_variants
def test_installing_again_cures_a_guard(wired, agent, check, change):
    guard(wired, agent)
    change_guard(wired, agent, **change)
    cured(wired, check)


@pytest.mark.parametrize(
    ("agent", "check", "path", "text"),
    [
        ("claude", "hooks-off", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", "hooks-off", ".codex/config.toml", "features.hooks = false"),
        ("codex", "untrusted-project", ".codex/config.toml", ""),
        ("codex", "untrusted-hook", ".codex/config.toml", ""),
        ("gemini", "hooks-off", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("gemini", "untrusted-project", ".gemini/trustedFolders.json", "{}"),
    ],
)
@pytest.mark.two_variants
def test_user_settings_that_drop_hooks(wired, agent, check, path, text):
    guard(wired, agent).write(path, text)
    assert problems(wired)[check]["area"] == agent


def test_it_carries_on_past_broken_files(wired):
    for agent in ("claude", "gemini"):
        guard(wired, agent)
    wired.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    wired.append(SETTINGS["gemini"], "}")
    wired.write("Eval/config.yaml", "subject: [")
    wired.write(".gitignore", "*.json")
    expected = {"hooks-off", "unreadable", "cases", "reports-ignored"}
    assert set(problems(wired)) == expected


def test_a_guard_that_does_not_find_evalgit(wired, system_tools):
    guard(wired, "claude")
    wired.git("config", "evalgit.command", "/gone/evalgit")
    env = {"PATH": str(system_tools)}
    found = problems(wired, env=env)["command"]
    assert found["area"] == "claude"
    wired.run("sh", "-c", found["command"], env=env)
    assert not problems(wired, env=env)


def test_other_commands_are_never_run(wired):
    guard(wired, "claude")
    change_guard(wired, "claude", handler={"command": "touch ran; evalgit hook guard"})
    assert "was not tried" in wired.evalgit("doctor").out
    wired.evalgit("install", "--agent", "claude")
    assert "was not tried" not in wired.evalgit("doctor").out
    assert not (wired.root / "ran").exists()


def test_an_empty_hooks_path(wired):
    wired.git("config", "core.hooksPath", "")
    assert list(problems(wired)) == ["hooks-path"]


def test_the_framework_script_that_starts_the_shim(wired):
    wired.write(".pre-commit-config.yaml", FRAMEWORK)
    wired.run("pre-commit", "install", "-t", "pre-push")
    assert not problems(wired)
    wired.run("chmod", "-x", ".git/hooks/pre-push")
    cured(wired, "not-executable")
    (wired.root / ".git/hooks/pre-push.legacy").unlink()
    cured(wired, "first-ref-only")


def test_codex_in_a_linked_worktree(wired):
    linked = Project(wired.machine, wired.machine.folder / "linked")
    wired.git("worktree", "add", "-q", linked.root)
    guard(wired, "codex")
    (wired.root / ".codex").rename(linked.root / ".codex")
    cured(linked, "worktree")


@pytest.mark.parametrize(
    ("check", "subject"),
    [
        ("not-configured", "{inputs: [rules.md]}"),
        ("program", "{command: no-such-program}"),
        ("program", "{command: python3 gone.py}"),
        ("program", "{python: 'bot:answer', interpreter: gone/python}"),
        ("program", "{agent: claude, model: m}"),
        ("key", "{provider: openai, model: m, api_key_env: UNSET_KEY}"),
    ],
)
def test_a_subject_that_cannot_start(wired, check, subject):
    wired.write("Eval/config.yaml", f"subject: {subject}")
    assert list(problems(wired)) == [check]


def test_a_judge_is_needed_only_by_judged_cases(wired):
    wired.write("Eval/config.yaml", "subject: {python: 'bot:answer'}\n")
    wired.cases({"id": "kind", "prompt": "Hello", "assertions": ["It is polite."]})
    assert "`judge`" in problems(wired)["not-configured"]["message"]
    wired.append("Eval/config.yaml", "judge: {provider: openai, model: m}\n")
    assert "paid by the key in $OPENAI_API_KEY" in wired.evalgit("doctor").out
    assert not wired.machine.calls()


def test_approval_is_read_where_the_real_codex_keeps_it(wired, use_agent):
    use_agent("codex")
    wired.evalgit("install", "--agent", "codex")
    home = Project(wired.machine, wired.machine.home)
    home.append(".codex/config.toml", f'[projects."{wired.root}"]\ntrust_level = "trusted"\n')
    assert list(problems(wired)) == ["untrusted-hook"]
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(wired.root)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    argv = ["timeout", "30", "codex", "app-server"]
    with subprocess.Popen(argv, cwd=wired.root, env=wired.environment(), **pipes) as codex:
        print(*map(json.dumps, requests), sep="\n", file=codex.stdin, flush=True)
        reply = next(line for line in map(json.loads, codex.stdout) if line.get("id") == 2)
    for hook in reply["result"]["data"][0]["hooks"]:
        approval = f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        home.append(".codex/config.toml", approval)
    assert not problems(wired)


def test_a_byte_order_mark_hides_the_guard_from_gemini(green):
    green.evalgit("install", "--agent", "gemini")
    assert "byte order mark" not in green.evalgit("doctor", code=None).out
    green.write(".gemini/settings.json", ("\ufeff" + green.read(".gemini/settings.json")).encode())
    assert "byte order mark" in green.evalgit("doctor", code=1).out


def test_husky_that_does_not_start_the_shims(shop):
    for name in ("h", "pre-commit", "commit-msg", "pre-push"):
        shop.write(f".husky/_/{name}", "#!/bin/sh\n").chmod(0o755)
    shop.git("config", "core.hooksPath", ".husky/_")
    shop.evalgit("install")
    assert not problems(shop)
    assert list(problems(shop, env={"HUSKY": "0"})) == ["husky"]
    startup = shop.write(shop.machine.home / ".config/husky/init.sh", "export HUSKY=0\n")
    assert "init.sh" in problems(shop)["husky"]["message"]
    startup.unlink()
    (shop.root / ".husky/_/pre-push").unlink()
    assert "pre-push" in problems(shop)["husky"]["message"]


def test_a_hand_written_hook_is_not_vouched_for(wired):
    wired.write(".git/hooks/pre-push", '#!/bin/sh\nevalgit hook pre-push "$@"\necho done\n')
    assert "note     pre-push: your own hook" in wired.evalgit("doctor").out


def test_a_guard_with_no_evals_to_guard(project):
    guard(project, "claude")
    cured(project, "no-evals")


@pytest.mark.parametrize(
    "env", [{"GEMINI_CLI_TRUST_WORKSPACE": "false"}, {"GEMINI_RESTRICTED_MODE": "true"}]
)
def test_geminis_environment_outranks_its_trusted_folders(wired, env):
    guard(wired, "gemini")
    assert list(problems(wired, env=env)) == ["untrusted-project"]


def test_geminis_system_defaults_count(wired):
    defaults = guard(wired, "gemini").write("defaults.json", '{"hooksConfig": {"enabled": false}}')
    env = {"GEMINI_CLI_SYSTEM_DEFAULTS_PATH": str(defaults)}
    assert list(problems(wired, env=env)) == ["hooks-off"]


def test_install_says_when_the_file_keeps_the_guard_off(shop):
    shop.write(SETTINGS["claude"], '{"disableAllHooks": true}')
    assert "NOT GUARDED YET" in shop.evalgit("install", "--agent", "claude").out


def test_it_says_that_it_cannot_vouch_for_claudes_other_settings(wired):
    guard(wired, "claude")
    findings = wired.evalgit("doctor", "--json").json["findings"]
    assert "/hooks" in next(f for f in findings if f["check"] == "unchecked-settings")["advice"]


def test_an_evalgit_that_the_agent_can_edit_is_noted(wired, monkeypatch):
    def checks():
        return {finding.check for finding in setup.check(Repository(str(wired.root)))}

    guard(wired, "claude")
    assert "inside-project" not in checks()
    monkeypatch.setattr("sys.prefix", str(wired.root / ".venv"))
    assert "inside-project" in checks()
