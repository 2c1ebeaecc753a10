import json
import shutil

import pytest

from tests.support.project import Project

CASES = "Eval/golden_set.yaml"
BROKEN = {"BROKEN": "1"}


def gate(project, *arguments, code=1, **options):
    return project.evalgit("gate", "--json", *arguments, code=code, **options)


@pytest.fixture
def flaky(shop):
    """The shop, whose subject gives a wrong answer while BROKEN is set."""
    shop.replace("Eval/config.yaml", "python3 bot.py", "test $BROKEN || python3 bot.py")
    shop.commit()
    return shop


def test_an_emptied_rules_file_is_stale_by_name(green):
    green.write("rules.md", "")
    gate(green, code=0)
    green.git("add", "rules.md")
    assert gate(green, "--staged").states["refund"] == "stale"
    green.commit()
    assert gate(green).reasons == {"refund": "rules.md changed", "shipping": "rules.md changed"}
    assert "git checkout" not in green.evalgit("gate", code=1).out
    gate(green, "HEAD~", code=0)


@pytest.mark.parametrize("edit", ["tier: draft", "tier: archived", "gating: watch", "title: x"])
def test_a_hand_edit_does_not_take_a_failing_case_out(shop, edit):
    shop.replace("rules.md", "30", "14")
    shop.record(code=1)
    shop.replace(CASES, "id: refund", f"id: refund\n    {edit}")
    shop.commit()
    assert gate(shop).states == {"refund": "unstamped", "shipping": "passed"}


def test_running_one_case_does_not_prove_the_other(shop):
    shop.record("refund")
    assert gate(shop).states == {"refund": "passed", "shipping": "never_run"}


def test_nine_passes_do_not_outweigh_one_failure(project):
    project.write("Eval/config.yaml", "subject: {command: cat}\ntrials: 3\nmin_pass: 2\n")
    prompts = [*(f"yes {n}" for n in range(9)), "no"]
    expecting = {"expected_response_contains": ["yes"]}
    project.cases(*({"id": f"c{n}", "prompt": text, **expecting} for n, text in enumerate(prompts)))
    project.record(code=1)
    done = gate(project)
    assert list(done.states.values()) == ["passed"] * 9 + ["failed"]
    assert "yes" in done.reasons["c9"]


def test_a_later_pass_does_not_wash_out_a_failure(flaky):
    flaky.evalgit("run", env=BROKEN, code=1)
    flaky.record("--all")
    assert "does not wash out" in gate(flaky).reasons["refund"]


def test_an_overrule_does_not_cover_a_failure_merged_later(flaky):
    flaky.evalgit("run", "shipping")
    flaky.commit()
    flaky.git("branch", "other")
    for branch in ("other", "main"):
        flaky.git("checkout", "-q", branch)
        flaky.evalgit("run", "refund", "--all", env=BROKEN, code=1)  # Never from the cache.
        flaky.commit()
    flaky.record("refund", "--overrule", "a flake")
    gate(flaky, code=0)
    flaky.git("merge", "-q", "--no-edit", "other")
    assert gate(flaky).states["refund"] == "failed"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "unreadable"),
        (lambda text: "", "unreadable"),
        (lambda text: "[]", "unreadable"),
        (lambda text: f"<<<<<<< ours\n{text}", "conflict markers"),
        (lambda text: text.replace('"status":"passed"', '"status":"failed"'), "were edited"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "upgrade evalgit"),
        (lambda text: '{"format": 3, "cases": {}}', "upgrade evalgit"),
    ],
)
def test_a_damaged_or_newer_report_cannot_be_verified(green, damage, cause):
    (report,) = green.reports()
    report.write_text(damage(report.read_text()))
    green.commit()
    said = green.evalgit("gate", code=2).err
    assert "cannot verify" in said and report.name in said and cause in said


def test_a_resaved_report_still_counts(green):
    (report,) = green.reports()
    text = json.dumps(json.loads(report.read_text()), indent=4)
    report.write_text(text, encoding="utf-8-sig", newline="\r\n")
    green.commit()
    gate(green, code=0)


@pytest.mark.parametrize("folder", [".", "Eval"])
def test_an_uncommitted_report_is_named_with_a_command_that_works(green, folder):
    green.append("rules.md", "Be kind.\n")
    green.commit()
    green.evalgit("run")
    done = gate(green, cwd=folder)
    assert f"{green.reports()[-1].name} is not committed" in done.reasons["refund"]
    green.run("sh", "-c", done.json["next"].removeprefix("Commit the evidence: "), cwd=folder)
    gate(green, code=0)


def test_a_case_promoted_to_stable_stays_fresh_and_gates(green):
    green.replace(CASES, "id: refund", "id: refund\n    tier: stable")
    green.record()
    assert len(green.machine.calls()) == 2
    refund = gate(green, code=0).json["cases"][0]
    assert (refund["state"], refund["gating"]) == ("passed", "gate")


def test_a_red_line_that_cannot_run_blocks(shop):
    shop.replace("Eval/config.yaml", "python3", "test $SHOP_KEY && python3")
    shop.replace(CASES, "id: refund", "id: refund\n    redline: true")
    shop.evalgit("run", code=None)
    shop.commit()
    assert gate(shop).states["refund"] == "error"


def test_a_watched_failure_does_not_block_but_watching_all_proves_nothing(shop):
    shop.replace("rules.md", "30", "14")
    shop.replace(CASES, "id: refund", "id: refund\n    gating: watch")
    shop.record()
    assert gate(shop, code=0).states["refund"] == "failed"
    shop.replace(CASES, "id: shipping", "id: shipping\n    gating: watch")
    shop.record(code=1)
    assert "nothing is proven" in shop.evalgit("gate", code=1).out


def test_two_squashed_branches_stay_green(project):
    for name in "ab":
        project.write(f"{name}.md", "rule")
    project.cases(*({"id": n, "verification": {"file": f"{n}.md", "grep": "rule"}} for n in "ab"))
    project.record()
    for name in "ab":
        project.git("checkout", "-q", "-b", name, "main")
        project.append(f"{name}.md", "s")
        project.record()
    project.git("checkout", "-q", "main")
    for name in "ab":
        project.git("merge", "-q", "--squash", name)
        project.commit()
    gate(project, code=0)


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
@pytest.mark.slow
def test_every_kind_of_checkout_gives_the_same_verdict(machine, hashing):
    shop = machine.project("shop", f"--object-format={hashing}").with_shop()
    shop.write("more/rules.md", "More.\n")
    shop.record()
    shop.append("more/rules.md", "Again.\n")
    shop.record("refund")
    expected = gate(shop).json["cases"]
    assert [case["reason"] for case in expected] == ["", "more/rules.md changed"]
    shop.git("worktree", "add", "-q", "--detach", "../linked")
    checkouts = [
        shop.clone("shallow", "--depth=1"),
        shop.clone("sparse", "--sparse"),
        shop.clone("crlf", "-c", "core.autocrlf=true"),
        Project(machine, machine.folder / "linked"),
        Project(machine, shop.root / "more"),
    ]
    for checkout in checkouts:
        assert gate(checkout).json["cases"] == expected
        assert checkout.evalgit("status", "--json").json["cases"] == expected
    assert gate(shop.clone("bare", "--bare")).json["cases"] == expected


def test_warm_cold_and_corrupt_caches_agree(green):
    expected = gate(green, code=0).json
    cache = green.root / ".git/evalgit"
    for damage in (lambda data: data[:-9] + b"x" * 9, lambda data: data[:3]):
        for name in ("reports", "cases", "config"):
            (cache / name).write_bytes(damage((cache / name).read_bytes()))
        assert gate(green, code=0).json == expected
    shutil.rmtree(cache)
    assert gate(green, code=0).json == expected


def test_there_is_advice_before_the_first_commit_and_outside_a_repository(machine, project):
    assert "no commit yet" in project.evalgit("gate", code=2).err
    assert "evalgit init" in project.evalgit("status", code=2).err
    for name in ("gate", "status"):
        assert "git init" in Project(machine, machine.home).evalgit(name, code=2).err


def test_an_unknown_revision_is_named(shop):
    assert "`nowhere` names no commit" in shop.evalgit("gate", "nowhere", code=2).err


@pytest.mark.slow
def test_a_private_report_is_no_evidence_for_a_public_case(shop):
    case = {"id": "own", "verification": {"file": "rules.md", "grep": "free"}}
    shop.cases(case, path="Eval/golden_set.private.yaml")
    shop.record()
    assert "own" not in gate(shop, code=0).states
    shop.cases(path="Eval/golden_set.private.yaml")
    shop.cases(case, path="Eval/cases/own.yaml")
    shop.evalgit("run", "refund", code=None)  # Stamps it.
    shop.commit()
    assert gate(shop, "--private").states["own"] == "never_run"
    shop.record()
    assert gate(shop, code=0).states["own"] == "passed"
