import sys

import pytest

from tests.support.hooked import hooked  # noqa: F401

SET = "Eval/golden_set.yaml"


@pytest.fixture
def pushed(hooked):  # noqa: F811
    push(hooked, "main")
    return hooked


def push(project, *refs, code=0):
    return project.git("push", "origin", *refs, code=code)


def drop_shipping(project, message="Drop"):
    project.write(SET, project.read(SET).partition("  - id: shipping")[0].encode())
    project.commit(message)


@pytest.mark.parametrize("ref", ["main", "main:topic"])
def test_a_removal_blocks_until_the_printed_command_gives_a_reason(pushed, ref):
    drop_shipping(pushed)
    command = push(pushed, ref, code=1).err.partition("<reason>: ")[2].splitlines()[0]
    pushed.run("sh", "-c", command)
    push(pushed, ref, code=1)
    pushed.run("sh", "-c", command.replace("<reason>", "We no longer ship"))
    assert "We no longer ship" in push(pushed, ref).err


def test_gate_with_a_base(green):
    drop_shipping(green)
    green.evalgit("gate")
    found = green.evalgit("gate", "--base", "HEAD~", "--json", code=1).json
    assert found["verdict"] == "blocked" and found["weakened"][0]["id"] == "shipping"
    options = ("--junit", "out.xml", "--format", "github")
    done = green.evalgit("gate", "--base", "HEAD~", *options, code=1)
    assert "::error title=shipping" in done.out and "Green" not in done.out
    assert "was removed" in green.read("out.xml")
    green.evalgit("gate", "--staged", "--base", "HEAD~", code=1)
    green.evalgit("gate", "--base", "", code=2)


def test_a_squash_keeps_its_reason(green):
    green.git("checkout", "-b", "topic")
    drop_shipping(green, "Drop\n\nEval-Weakened: shipping: We no longer ship")
    green.git("checkout", "main")
    green.git("merge", "--squash", "topic")
    green.git("commit", "--no-edit")
    assert "We no longer ship" in green.evalgit("gate", "--base", "HEAD~").out


@pytest.mark.slow
def test_a_failing_red_line_that_is_archived_is_listed(shop):
    shop.replace(SET, "[30 days]", "[60 days]\n    redline: true")
    shop.record(code=1)
    base = shop.head()
    shop.replace(SET, "redline: true", "redline: true\n    tier: archived")
    shop.evalgit("validate", "--stamp", code=None)
    shop.commit()
    assert "the red line was archived" in shop.evalgit("gate", "--base", base, code=1).out


@pytest.fixture
def flaked(pushed):
    """The remote holds a failure for content that also passed."""
    pushed.write("bot.py", "import os\nprint(os.environ.get('SAY', '30 days, free'))\n")
    pushed.record()
    pushed.evalgit("run", "refund", "--all", env={"SAY": "No."}, code=1)
    pushed.commit()
    push(pushed, "--no-verify", "main")
    return pushed


@pytest.mark.slow
def test_a_force_push_cannot_drop_a_red_report(flaked):
    flaked.git("reset", "--hard", "HEAD~")
    flaked.evalgit("gate")
    assert "a failure for the current content" in push(flaked, "-f", "main", code=1).err


@pytest.mark.slow
def test_an_overrule_is_listed_with_its_reason(flaked):
    flaked.record("refund", "--overrule", "The server was down")
    assert "reason: The server was down" in push(flaked, "main").err


@pytest.mark.slow
def test_an_outdated_report_may_go_and_a_live_one_may_move(pushed):
    pushed.append("rules.md", "More.\n")
    pushed.record()
    push(pushed, "main")
    old, live = pushed.reports()
    old.unlink()
    live.rename(live.with_name("moved.json"))
    pushed.commit()
    assert "weaken" not in push(pushed, "main").err


def test_what_came_from_the_default_branch_does_not_block_again(pushed):
    pushed.git("checkout", "-b", "topic")
    pushed.commit("Topic")
    push(pushed, "topic")
    pushed.git("checkout", "main")
    drop_shipping(pushed)
    push(pushed, "--no-verify", "main")
    pushed.git("checkout", "topic")
    pushed.git("merge", "--no-edit", "main")
    assert "weaken" not in push(pushed, "topic").err


def test_an_unreadable_base_allows_the_repair_and_hides_nothing(pushed):
    whole = pushed.read(SET)
    pushed.write(SET, "cases: [")
    pushed.git("commit", "--no-verify", "-am", "Break")
    push(pushed, "--no-verify", "main")
    pushed.write(SET, whole.encode())
    drop_shipping(pushed)
    assert "was removed" in push(pushed, "main", code=1).err
    pushed.write(SET, whole.encode())
    pushed.commit()
    assert "cannot be read" in push(pushed, "main").err


def test_a_tip_that_was_never_fetched_is_not_overwritten_blindly(pushed):
    other = pushed.clone("other")
    other.commit("Elsewhere")
    other.git("push", pushed.git("remote", "get-url", "origin").out.strip(), "main")
    assert "git fetch origin main" in push(pushed, "-f", "main", code=1).err


@pytest.mark.slow
def test_a_push_that_is_behind_is_told_how_to_keep_the_remote_work(flaked):
    flaked.git("reset", "--hard", "HEAD~")
    flaked.commit("Other work")
    assert "git pull --rebase origin main" in push(flaked, "-f", "main", code=1).err


def test_editing_a_case_and_deleting_a_draft_need_no_reason(pushed):
    cases = pushed.read(SET)
    pushed.append(SET, "  - {id: idea, tier: draft, prompt: Hi, expected_response_contains: [a]}\n")
    pushed.commit()
    push(pushed, "main")
    pushed.write(SET, cases.replace("[30 days]", "[within 30 days]").encode())
    pushed.record()
    assert "within 30 days" in push(pushed, "main").err


def test_with_hooks_off_a_new_branch_is_compared_with_its_own_remote(green):
    green.add_remote("upstream")
    green.git("push", "upstream", "main")
    drop_shipping(green)
    call = (
        "from types import SimpleNamespace as N\n"
        "from evalgit.guard import git_hook_checks\n"
        "options = N(operands=['upstream', 'main:topic'], has=lambda *_: False)\n"
        "try: git_hook_checks.apply_hook('push', options, N(git_verbs=[], place=N(folder='.')))\n"
        "except Exception: print('refused')\n"
    )
    done = green.run(sys.executable, "-c", call)
    assert "refused" in done.out and "the case was removed" in done.err


def test_a_blocked_push_cannot_exempt_the_default_branch(pushed):
    pushed.append("Eval/config.yaml", "gate:\n  warn_only: [main]\n")
    pushed.commit()
    drop_shipping(pushed)
    assert "only once origin/main has that setting" in push(pushed, "main", code=1).err
    push(pushed, "HEAD~:main")
    assert "goes through" in push(pushed, "main").err
