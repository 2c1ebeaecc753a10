import subprocess

import pytest

from tests.support.hooked import hooked, obey  # noqa: F401
from tests.support.project import EVALGIT
from tests.support.subjects import case

pytestmark = pytest.mark.usefixtures("hooked")

PRIVATE = "Eval/golden_set.private.yaml"


def push(project, *refs, code=0):
    return project.git("push", "origin", *refs, code=code, cwd="sub")


def go_stale(project):
    project.append("rules.md", "More.\n")
    project.commit()


@pytest.mark.slow
def test_every_pushed_tree_is_checked(green):
    green.git("branch", "good")
    green.git("checkout", "-b", "bad")
    go_stale(green)
    green.git("checkout", "main")
    done = push(green, "good", "bad", code=1)
    assert "bad at" in done.err and "rules.md" in done.err
    assert green.git("ls-remote", "origin").out == ""
    obey(green, done)
    push(green, "good", "bad")


@pytest.mark.slow
def test_the_working_tree_does_not_count(green):
    go_stale(green)
    green.evalgit("run")
    done = push(green, "main", code=1)
    assert "not committed" in done.err
    obey(green, done)
    green.write("rules.md", "")
    push(green, "main")


@pytest.mark.parametrize("kind", [[], ["-a", "-m", "Release"]])
@pytest.mark.slow
def test_tags_are_peeled_and_deletions_skipped(green, kind):
    go_stale(green)
    green.git("tag", *kind, "v1")
    obey(green, push(green, "v1", code=1))
    push(green, "v1")
    assert green.git("cat-file", "-t", "v1").out == ("tag\n" if kind else "commit\n")
    go_stale(green)
    push(green, ":v1")


def test_warn_only_goes_by_the_remote_branch(green):
    green.append("Eval/config.yaml", "gate:\n  warn_only: [wip/*]\n")
    go_stale(green)
    assert "rules.md" in push(green, "main:wip/a").err
    green.git("branch", "wip/b")
    for refspec in ("wip/b:main", "main:old/wip/a", "main:refs/tags/wip/c"):
        push(green, refspec, code=1)


def test_a_commit_with_no_evals_passes_with_a_note(green):
    green.git("checkout", "--orphan", "pages")
    green.git("rm", "-rf", "Eval")
    green.commit()
    assert "nothing to check" in push(green, "pages").err


@pytest.mark.parametrize("target", ["main", "new"])
def test_a_push_that_removes_the_evals_is_refused(green, target):
    push(green, "main")
    green.git("rm", "-r", "Eval")
    green.commit()
    done = push(green, f"main:{target}", code=1)
    assert "removes Eval/" in done.err
    obey(green, done)
    assert "Green" in push(green, f"main:{target}").err


@pytest.mark.slow
def test_private_cases_block_a_push_of_head_only(green):
    green.git("branch", "other")
    green.commit()
    green.cases(case("hush"), path=PRIVATE)
    green.evalgit("run", code=1)
    assert "hush" in push(green, "main", code=1).err
    push(green, "other")


@pytest.mark.parametrize("removed_later", [False, True])
@pytest.mark.slow
def test_a_private_file_in_any_pushed_commit_is_refused(green, removed_later):
    push(green, "main")
    green.cases(case("hush", expected_response_contains=["know"]), path=PRIVATE)
    green.evalgit("run")
    green.git("add", "-f", "Eval")
    green.git("commit", "--no-verify", "-m", "Slip")
    if removed_later:
        green.git("rm", "-r", "--cached", PRIVATE, "Eval/private")
        green.write("work.txt", "Later work.")
        green.commit()
    done = push(green, "main", code=1)
    assert "private files" in done.err
    obey(green, done)
    push(green, "main")
    published = green.git("log", "-p", "origin/main").out
    assert "hush" not in published and ("Later work" in published) == removed_later
    assert "hush" in green.read(PRIVATE)


@pytest.mark.parametrize("removed_later", [False, True])
@pytest.mark.parametrize("name", [".golden_set.private.yaml.swp", "#golden_set.private.yaml#"])
@pytest.mark.two_variants
def test_an_editors_copy_of_the_private_set_is_never_pushed(green, name, removed_later):
    push(green, "main")
    green.write(f"Eval/{name}", "id: hush")
    green.git("add", "-f", "Eval")
    green.git("commit", "--no-verify", "-m", "Slip")
    if removed_later:
        green.git("rm", f"Eval/{name}")
        green.commit()
    obey(green, push(green, "main", code=1))
    push(green, "main")
    assert "hush" not in green.git("log", "-p", "origin/main").out


def test_a_force_push_over_an_unknown_commit_asks_for_a_fetch(green):
    line = f"refs/heads/main {green.head()} refs/heads/main {'1' * 40}\n"
    done = green.evalgit("hook", "pre-push", "origin", "url", stdin=line, code=2)
    assert "git fetch origin main" in done.err


def test_a_damaged_report_cannot_be_verified(green):
    report = green.reports()[0]
    report.write_text("{")
    green.git("commit", "--no-verify", "-am", "Damage")
    assert report.name in push(green, "main", code=1).err


@pytest.mark.slow
def test_an_open_silent_stdin_is_no_hang_and_no_pass(green):
    with green.start("hook", "pre-push", "origin", "url", stdin=subprocess.PIPE) as hook:
        assert hook.wait(timeout=60) == 2
        assert "nothing was checked" in hook.stdout.read()


def test_a_hook_manager_that_withholds_stdin_still_has_head_checked(green):
    hook = green.write(".git/hooks/pre-push", f'#!/bin/sh\ntrue | {EVALGIT} hook pre-push "$@"\n')
    hook.chmod(0o755)
    assert "Green" in push(green, "main").err
    assert "no refs are being pushed" in push(green, "main").err
    go_stale(green)
    done = push(green, "main", code=1)
    assert "use_stdin" in done.err and "rules.md changed" in done.err


def test_a_push_with_nothing_to_send_ignores_other_work(green):
    push(green, "main")
    green.git("checkout", "-b", "unfinished")
    go_stale(green)
    assert "no refs are being pushed" in push(green, "main").err
