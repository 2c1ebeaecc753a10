import pytest
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.reports import Carry, Report
from evalgit.evidence.used import Reads
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.guard.person_only import reserved_command
from evalgit.running.carry import Carrying
from tests.evidence.test_verdict import result
from tests.support.subjects import SCRIPTED, case, run_scripted, with_bot

WHY = ("--reason", "a typo")


def edit(project):
    project.append("bot.py", "# edited\n")


def carry(project, *ids, reason="a typo"):
    return Carrying(Repository(str(project.root)), ids, reason).record()


def assess(project):
    return Assessment(Snapshot.of_worktree(Repository(str(project.root))))


@pytest.fixture
def stale(project):
    with_bot(project, SCRIPTED)
    run_scripted(project, "yes", code=0)
    project.commit()
    edit(project)
    project.commit()
    return project


@pytest.mark.slow
def test_a_carry_is_green_shown_apart_and_proven_on_request(stale, machine):
    assert "evalgit carry --reason" in stale.evalgit("gate", code=1).text
    stale.evalgit("carry", *WHY)
    assert "Commit the evidence" in stale.evalgit("gate", code=1).text
    stale.git("clean", "-fdq")
    stale.evalgit("carry", *WHY, "--commit")
    assert "green 0/1, 1 carried" in stale.git("log", "-1").out
    done = stale.evalgit("gate", "--junit", str(machine.home / "junit.xml"))
    assert "0 of 1 case passed, 1 carried" in done.text and "a typo" in done.text
    assert '<skipped message="carried: ' in (machine.home / "junit.xml").read_text()
    [listed] = stale.evalgit("diff", "HEAD~2", "--json").json["weakened"]
    assert (listed["kind"], listed["reason"], listed["blocks"]) == ("carried", "a typo", False)
    assert "1 carried" in stale.evalgit("log").out
    stale.evalgit("prune")
    assert run_scripted(stale, "no", code=0).states == {"one": "carried"}
    assert run_scripted(stale, "503", "--carried", code=1).states == {"one": "carried"}
    assert run_scripted(stale, "yes", "--carried", code=0).states == {"one": "passed"}


@pytest.mark.slow
def test_a_carry_ends_with_the_next_edit_or_a_failure(stale):
    carry(stale)
    edit(stale)
    assert assess(stale).cases[0].state == "stale"
    assert carry(stale).after.green
    assert run_scripted(stale, "no", "--carried", code=1).states == {"one": "failed"}
    edit(stale)
    with pytest.raises(EvalgitError, match="failed when it last ran"):
        carry(stale, "one")


@pytest.mark.slow
def test_what_is_never_carried(project):
    with_bot(project, SCRIPTED, case("red", redline=True), *map(case, ["edited", "fine", "bad"]))
    run_scripted(project, "yes yes yes no", code=1)
    run_scripted(project, "yes", "--all", "bad", code=0)
    project.replace("Eval/golden_set.yaml", '"prompt": "edited"', '"prompt": "other"')
    project.evalgit("validate", "--stamp")
    edit(project)
    done = carry(project)
    assert done.ids == ["fine"]
    assert done.refused == {
        "red": "it is a red line",
        "edited": "the case was edited since it last ran",
        "bad": "it failed when it last ran",
    }


def test_the_gate_itself_refuses_a_carry_on_a_red_line(stale):
    carry(stale)
    stale.cases(case("one", redline=True))
    stale.evalgit("validate", "--stamp")
    now = assess(stale)
    assert any(report.carried for report in now.reports.values())
    assert now.cases[0].state == "stale"


def test_a_carry_does_not_come_back_over_a_file_that_a_later_run_used(stale):
    def state(*trials):
        now = assess(stale)
        digest = now.cases[0].binding.digest
        record = Carry(id="one", digest=digest, passed="", batch="", reason="a typo")
        results = [replace(each, digest=digest, used=used) for each in trials]
        now.weigh(now.cases, {"r": Report(format=2, carried=[record], cases=results)})
        return now.cases[0].state

    stale.write("data.txt", "one")
    used = assess(stale).cases[0].binding.view.resolve(Reads(files={"data.txt": "read"}))
    stale.write("data.txt", "two")
    assert state() == "carried"
    assert state(result("b", "t", "f")) == "stale"


@pytest.mark.parametrize("reason", [" ", "ask jo.bloggs@acme-shop.com"])
@pytest.mark.slow
def test_the_reason_must_be_fit_to_commit(stale, reason):
    with pytest.raises(EvalgitError, match="reason"):
        carry(stale, reason=reason)
    assert len(stale.reports()) == 1


def test_an_agent_is_denied_it():
    assert reserved_command(["carry", "--reason", "--help"]) == "carry"
