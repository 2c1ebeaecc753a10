"""The native hooks: where they go, and how they find evalgit."""

import shutil
import sys

import pytest

from tests.support.packaging import listing
from tests.support.project import EVALGIT, Project
from tests.support.pushing import play_the_loop, suggested


def make_stale(project):
    project.append("rules.md", "Gift cards never expire.\n")
    project.commit()


def assert_push_is_blocked_as_stale(project, **options):
    assert "rules.md" in project.git("push", "origin", "HEAD", code=1, **options).text


@pytest.mark.slow
def test_the_loop(green):
    green.evalgit("install")
    assert suggested(play_the_loop(green), "run").startswith("evalgit ")


@pytest.mark.parametrize("start", [[EVALGIT], [sys.executable, "-m", "evalgit"]])
@pytest.mark.slow
def test_the_loop_where_evalgit_is_not_on_path(green, bare_path, start):
    green.run("sh", "-c", "command -v evalgit || exit 9", code=9)
    green.run(*start, "install")
    play_the_loop(green)


def test_a_commit_of_an_unstamped_case_is_refused(green):
    green.evalgit("install", cwd="Eval")
    green.replace("Eval/golden_set.yaml", "jacket", "coat")
    refused = green.commit(code=1)
    assert "refund" in refused.text
    assert "is missing or does not start" not in refused.text


def test_install_twice_changes_nothing_and_uninstall_leaves_nothing(project):
    before = listing(project.root)
    project.evalgit("install")
    installed = listing(project.root)
    assert "already installed" in project.evalgit("install").out
    assert listing(project.root) == installed != before
    project.evalgit("uninstall")
    assert listing(project.root) == before
    assert "no hooks here" in project.evalgit("uninstall").out


def test_a_hooks_folder_that_install_made_goes_again(project):
    shutil.rmtree(project.root / ".git/hooks")
    before = listing(project.root)
    project.evalgit("install")
    project.evalgit("uninstall")
    assert listing(project.root) == before


def test_an_edit_to_a_shim_is_never_lost(project):
    project.evalgit("install")
    project.append(".git/hooks/pre-push", "# mine\n")
    assert "has been edited" in project.evalgit("install").out
    assert "unused-1-pre-push" in project.evalgit("uninstall").out
    assert project.read(".git/hooks/unused-1-pre-push").endswith("# mine\n")
    assert not (project.root / ".git/hooks/pre-push").exists()


@pytest.mark.parametrize("fate", ["deleted", "broken"])
def test_a_missing_evalgit_blocks_and_says_so(green, bare_path, fate):
    script = green.machine.folder / "it's $(my) env" / "evalgit"
    script.parent.mkdir()
    shutil.copy(EVALGIT, script)
    green.run(script, "install")
    green.add_remote()
    green.git("push", "origin", "main")
    if fate == "deleted":
        script.unlink()
    else:
        script.write_text("#!/no/such/python\n")
    assert "evalgit is missing" in green.commit(code=1).err
    assert "evalgit is missing" in green.git("push", "origin", "main:other", code=1).err


@pytest.mark.slow
def test_an_evalgit_that_moved_is_found_on_path(green):
    green.evalgit("install")
    green.git("config", "evalgit.command", "/no/such/evalgit")
    play_the_loop(green)


def test_a_linked_worktree_shares_the_hooks(green):
    linked = Project(green.machine, green.machine.folder / "linked")
    green.git("worktree", "add", "-q", "-b", "side", linked.root)
    green.add_remote()
    linked.evalgit("install")
    for tree in (green, linked):
        tree.git("push", "origin", "HEAD")
        make_stale(tree)
        assert_push_is_blocked_as_stale(tree)


@pytest.mark.slow
def test_a_tracked_hooks_folder_gets_no_path_and_works_in_a_clone(shop, system_tools):
    shop.write(".githooks/pre-commit", "#!/bin/sh\ngit add -A; echo theirs ran\n").chmod(0o755)
    shop.git("config", "core.hooksPath", ".githooks")
    assert "Commit the changes" in shop.evalgit("install").out
    shop.record()
    for path in (sys.prefix, shop.machine.folder):
        shop.git("grep", "-F", path, "--", ".githooks", code=1)
    assert ".evalgit-" not in shop.git("ls-files").out
    assert shop.git("status", "--porcelain", "--ignored").out.count(".githooks") == 0

    clone = shop.clone("clone", "-c", "core.hooksPath=.githooks")
    assert "theirs ran" in clone.commit().text
    assert "evalgit is missing" in clone.commit(code=1, env={"PATH": str(system_tools)}).err
    make_stale(clone)
    assert_push_is_blocked_as_stale(clone)


@pytest.mark.slow
def test_a_global_hooks_folder_leaves_other_repositories_alone(green, bare_path):
    green.git("config", "--global", "core.hooksPath", "~/hooks")
    assert "Other repositories" in green.evalgit("install").out
    other = green.machine.project("other")
    other.add_remote()
    assert other.commit().text == ""
    assert other.git("push", "-q", "origin", "main").text == ""
    play_the_loop(green)
    assert "loses these checks" in green.evalgit("uninstall").out
    assert not (green.machine.home / "hooks").exists()


def test_a_worktree_that_gets_no_hooks_is_named(green):
    green.git("config", "core.hooksPath", ".hooks")
    green.git("worktree", "add", "-q", "--detach", "../other tree")
    assert "other tree are NOT CHECKED" in green.evalgit("install").out
    findings = green.evalgit("doctor", "--json").json["findings"]
    green.run("sh", "-c", next(f["command"] for f in findings if f["check"] == "other-worktree"))
    assert "NOT CHECKED" not in green.evalgit("install").out


@pytest.mark.parametrize("path", ["/dev/null", "", ".git/HEAD/hooks"])
def test_hooks_that_are_switched_off_are_an_error(project, path):
    project.git("config", "core.hooksPath", path)
    assert "no hook can run" in project.evalgit("install", code=2).err


def test_outside_a_repository(machine):
    assert "not in a git repository" in Project(machine, machine.tmp).evalgit("install", code=2).err
