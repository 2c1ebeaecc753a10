"""evalgit with the real pre-commit framework."""

import sys

import pytest

from evalgit.gate.hooks.framework import CONFIG, unwired_gate
from evalgit.git.repository import Repository
from tests.support.packaging import listing
from tests.support.pushing import play_the_loop, suggested

BOTH = ("-t", "pre-commit", "-t", "pre-push")
LOGGER = """\
repos:
  - repo: local
    hooks:
      - {id: log, name: log, language: system, always_run: true, pass_filenames: false,
         entry: sh -c 'echo framework >>~/seen'}
"""


def framework(project, *arguments, **options):
    return project.run(sys.executable, "-m", "pre_commit", *arguments, **options)


@pytest.fixture(scope="session")
def framework_home(tmp_path_factory):
    """Shared, so that the framework builds evalgit's environment once."""
    return tmp_path_factory.mktemp("framework")


@pytest.fixture
def configure(green, bare_path, source_repository, framework_home, offline_pip):
    """Names evalgit's repository in the config, on a machine with no other evalgit in reach."""
    green.machine.env.update(offline_pip, PRE_COMMIT_HOME=str(framework_home))

    def configure(*ids):
        hooks = ", ".join(f"{{id: {name}}}" for name in ids)
        source = f"repo: {source_repository.root}, rev: '{source_repository.head()}'"
        green.write(CONFIG, f"repos:\n- {{{source}, hooks: [{hooks}]}}\n")
        green.commit("Add the hooks")
        framework(green, "install-hooks", timeout=600)

    return configure


def test_the_loop_with_the_framework_alone(green, configure, framework_home):
    configure("evalgit-validate", "evalgit-gate")
    framework(green, "install", *BOTH)
    assert str(framework_home) in suggested(play_the_loop(green), "run")
    green.replace("Eval/golden_set.yaml", "jacket", "coat")
    assert "refund" in green.commit(code=1).text


def test_a_gate_with_no_pre_push_hook_fails_the_commit_with_the_remedy(green, configure):
    configure("evalgit-validate", "evalgit-gate")
    framework(green, "install")
    green.commit(env={"CI": "true"})
    refused = green.commit(code=1)
    assert "no pre-push hook" in refused.text
    green.run("sh", "-c", suggested(refused, "install"))
    play_the_loop(green)


def test_the_staged_gate_refuses_a_stale_commit(green, configure):
    configure("evalgit-gate-staged")
    framework(green, "install")
    green.append("rules.md", "Gift cards never expire.\n")
    assert "rules.md" in green.commit(code=1).text
    green.record()


def test_install_with_a_source_checks_every_ref(green, configure, source_repository):
    source = ("--repo", source_repository.root, "--rev", source_repository.head())
    assert "pre-commit install" in green.evalgit("install", "--pre-commit", *source).out
    framework(green, "install")
    assert "evalgit validate" in green.commit(timeout=600).text
    green.add_remote()
    green.git("branch", "a-good")
    green.append("rules.md", "Gift cards never expire.\n")
    green.commit()
    assert "rules.md" in green.git("push", "origin", "a-good", "main", code=1).text


@pytest.mark.slow
def test_the_loop_with_the_default_entry(green, bare_path):
    green.evalgit("install", "--pre-commit")
    framework(green, "install")
    assert "evalgit validate" in green.commit().text
    play_the_loop(green)
    green.replace("Eval/golden_set.yaml", "jacket", "coat")
    assert "refund" in green.commit(code=1).text


@pytest.mark.parametrize("order", ["ef", "fe", "efef", "fefe"])
@pytest.mark.two_variants
@pytest.mark.slow
def test_either_order_runs_each_hook_once(green, order):
    green.write(CONFIG, LOGGER)
    green.append("rules.md", "Gift cards never expire.\n")
    green.commit()
    green.add_remote()
    green.write(".git/hooks/pre-push", "#!/bin/sh\ncut -d' ' -f1 >>~/seen\n").chmod(0o755)
    before = listing(green.root / ".git/hooks")
    for installer in order:
        green.evalgit("install") if installer == "e" else framework(green, "install", *BOTH)

    blocked = green.git("push", "origin", "main", code=1).text
    assert (green.machine.home / "seen").read_text() == "refs/heads/main\nframework\n"
    green.evalgit("uninstall")
    framework(green, "uninstall", *BOTH)
    assert listing(green.root / ".git/hooks") == before

    green.evalgit("install")
    alone = green.git("push", "origin", "main", code=1).text
    assert blocked.count("rules.md") == alone.count("rules.md") > 0


@pytest.mark.parametrize(
    ("script", "mode", "wired"),
    [
        ("make test", 0o755, False),
        ("# evalgit hook pre-push", 0o755, False),
        ('evalgit hook pre-push "$@"', 0o755, True),
        ('evalgit hook pre-push "$@"', 0o644, False),
        ("pre-commit run --hook-stage pre-push", 0o755, True),
    ],
)
def test_what_counts_as_a_pre_push_hook(project, script, mode, wired):
    project.write(CONFIG, "repos: [{repo: x, hooks: [{id: evalgit-gate}]}]\n")
    project.write(".git/hooks/pre-push", f"#!/bin/sh\n{script}\n").chmod(mode)
    assert (unwired_gate(Repository(str(project.root))) is None) == wired


def test_a_gate_that_is_commented_out_needs_no_hook(project):
    project.write(CONFIG, LOGGER + "      # - id: evalgit-gate\n")
    assert unwired_gate(Repository(str(project.root))) is None


def test_a_hook_in_gits_config_counts_only_if_this_git_runs_it(project):
    project.write(CONFIG, "repos: [{repo: x, hooks: [{id: evalgit-gate}]}]\n")
    project.git("config", "hook.prek.event", "pre-push")
    project.git("config", "hook.prek.command", "echo hook-impl >~/ran")
    project.commit()
    project.add_remote()
    project.git("push", "origin", "main")
    ran = (project.machine.home / "ran").exists()
    assert (unwired_gate(Repository(str(project.root))) is None) == ran


def test_the_trailer_through_the_framework(green, configure):
    configure("evalgit-trailer")
    framework(green, "install", "-t", "commit-msg")

    def trailer(**options):
        green.git("commit", "--allow-empty", "-am", "Change", **options)
        return green.git("log", "-1", "--format=%(trailers:key=Eval)").out

    assert trailer(cwd="Eval").startswith("Eval: green 2/2 ")
    green.append("rules.md", "Gift cards never expire.\n")
    assert trailer().startswith("Eval: blocked 2 stale of 2 ")
    green.write("Eval/golden_set.yaml", "cases: [")
    assert not trailer().strip()


def test_a_hook_moved_off_its_stage_does_not_stand_in_for_the_shim(green):
    green.evalgit("install", "--pre-commit")
    green.replace(CONFIG, "- pre-commit\n", "- manual\n")
    framework(green, "install")
    green.evalgit("doctor", code=1)
    green.evalgit("install")
    green.replace("Eval/golden_set.yaml", "jacket", "coat")
    assert "refund" in green.commit(code=1).text
