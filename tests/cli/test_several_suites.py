import shlex
from xml.etree import ElementTree

import pytest

from tests.support.shops import add_shop, three_shops

BROKEN = "cases: [\n"


@pytest.fixture
def shops(shop):
    return three_shops(shop)


def states(done):
    return {(case["suite"], case["id"]): case["state"] for case in done.json["cases"]}


@pytest.mark.slow
def test_one_verdict_covers_every_suite(shops):
    shops.evalgit("install")  # Its hook refuses a commit that leaves any suite unstamped.
    assert "Green: 3 of 3 suites passed" in shops.evalgit("run", "--commit").out
    assert shops.git("log", "-1", "--format=%s").out == "Record evals: green 6/6\n"
    shops.evalgit("uninstall")
    assert not shops.git("status", "--porcelain").out
    assert shops.evalgit("gate", "--json").json["verdict"] == "green"

    shops.replace("svc/Eval/golden_set.yaml", "Can I return", "May I return")
    shops.commit()
    done = shops.evalgit("gate", "--json", "--junit", "out.xml", "--format", "github", code=1)
    assert {key for key, state in states(done).items() if state != "passed"} == {("svc", "refund")}
    assert "::error file=svc/Eval/golden_set.yaml,line=2,title=svc/refund" in done.err
    tests = list(ElementTree.parse(shops.root / "out.xml").iter("testcase"))
    assert len({test.get("name") for test in tests}) == 6
    assert all((shops.root / test.get("file")).is_file() for test in tests)
    assert "Blocked by 1 of 3 suites: svc/Eval" in shops.evalgit("status").out

    inside = shops.evalgit("-C", "web", "-Capp", "gate", "--json").json
    assert [case["id"] for case in inside["cases"]] == ["refund", "postage"]
    assert "suites" not in inside
    advice = shops.evalgit("gate", "--json", cwd="web", code=1).json["next"]
    shops.run(*shlex.split(advice.partition(": ")[2]), cwd="web")
    shops.evalgit("gate")


@pytest.mark.slow
def test_a_suite_that_cannot_be_verified_hides_no_other(shops):
    shops.write("svc/Eval/golden_set.yaml", BROKEN)
    ran = shops.evalgit("run", "--json", code=2)
    assert set(states(ran).values()) == {"passed"} and not ran.json["run"]["succeeded"]
    shops.commit()
    for name in ("gate", "status"):
        done = shops.evalgit(name, "--json", code=2)
        assert len(states(done)) == 4 and done.json["verdict"] == "blocked"
        assert done.json["error"].startswith("svc: ")
    assert "Cannot verify 1 of 3" in shops.evalgit("gate", "--junit", "out.xml", code=2).out
    assert ElementTree.parse(shops.root / "out.xml").getroot().get("failures") == "1"
    assert shops.evalgit("log", "--json").json["commits"][0]["verdict"] == "unreadable"
    shops.evalgit("run", "web/app/refund")


def test_cases_are_named_across_suites(shops):
    def planned(*words):
        return shops.evalgit("run", "--dry-run", "--json", *words).json["plan"]["cases"]

    assert planned("svc/refund", "postage", "refund") == ["refund", "svc/refund", "web/app/postage"]
    assert planned("--tag", "mail") == ["web/app/postage"]
    shards = [planned("--shard", f"{number}/3") for number in (1, 2, 3)]
    assert list(map(len, shards)) == [2, 2, 2]
    assert sorted(name for shard in shards for name in shard) == sorted(planned())
    assert "no active case has the tag" in shops.evalgit("run", "--tag", "x", code=2).err
    shops.git("rm", "-rq", "Eval")
    assert "svc/refund or web/app/refund" in shops.evalgit("run", "refund", code=2).err


@pytest.mark.slow
def test_one_cap_holds_for_all(shops):
    done = shops.evalgit("run", "--max-calls", "3", code=1)
    assert len(shops.machine.calls()) == 3 and done.err.count("Stopped at --max-calls 3") == 1


@pytest.mark.slow
def test_log_and_diff_follow_suites_that_come_and_go(green):
    add_shop(green, "svc")
    green.commit("Add")
    green.record()
    green.git("branch", "before")
    green.git("rm", "-rq", "svc")
    green.commit("Remove")
    commits = green.evalgit("log", "--json").json["commits"]
    assert [(each["verdict"], each["total"]) for each in commits[:3]] == [
        ("green", 2),
        ("green", 4),
        ("blocked", 4),
    ]
    assert commits[0]["removed"] == ["svc/refund", "svc/shipping"]
    story = green.evalgit("log", "--case", "svc/refund", "--json").json["history"]
    assert [step["state"] for step in story] == ["absent", "passed", "unstamped"]

    added = green.evalgit("diff", "HEAD~3", "before", "--json").json["added"]
    assert [(each["suite"], each["id"]) for each in added] == [
        ("svc", "refund"),
        ("svc", "shipping"),
    ]
    assert "## Evals in `svc/Eval`: 1 weakened" in green.evalgit("diff", "before", "--markdown").out
    assert "Eval-Weakened: svc/Eval:" in green.evalgit("gate", "--base", "before", code=1).out
    green.commit("Say why\n\nEval-Weakened: svc/Eval: That shop has closed")
    green.evalgit("gate", "--base", "before")


def test_a_folder_that_is_not_there(shop):
    assert "nowhere: No such file" in shop.evalgit("-C", "nowhere", "gate", code=2).err
    assert "requires an argument" in shop.evalgit("-C", code=2).err


@pytest.mark.slow
def test_an_unstamped_case_in_head_stops_no_commit_to_another_suite(shops):
    shops.evalgit("install")
    shops.evalgit("-C", "svc", "run", "--commit")
    assert f"-C {shops.root}/web/app " in shops.evalgit("status").out
    shops.append("web/app/Eval/golden_set.yaml", "# Edited.\n")
    assert "refused by web/app/Eval" in shops.commit(code=1).text
