"""The review of a failure that turns green, where the trials read files beyond their digest."""

import json

import pytest
from msgspec import to_builtins

from evalgit.evidence import scheme_1
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.recorded_inputs import record_inputs
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from tests.gate.test_turned_green import CONFIG, blocking, review
from tests.support.judges import JUDGE, judged, with_judge
from tests.support.readers import record_reads, with_reader
from tests.support.reports import sealed
from tests.support.subjects import case

RED = case("red", redline=True)


@pytest.fixture
def branch(project):
    record_reads(with_reader(project, RED))
    project.git("checkout", "-qb", "topic")
    return project


@pytest.fixture
def flaked(branch):
    branch.write("policy.md", "still fine\n")
    record_reads(branch, flake=True, code=1)
    return branch


@pytest.mark.slow
def test_an_edit_to_a_used_file_is_a_fix_and_then_the_report_may_go(branch):
    branch.write("policy.md", "no\n")
    failure = record_reads(branch, code=1)
    branch.write("policy.md", "mended\n")
    record_reads(branch)
    assert review(branch) == {}
    failure.unlink()
    branch.commit()
    assert review(branch) == {}

    branch.cases(RED | {"expected_response_contains": ["yes", "y"], "prompt": "reworded"})
    record_reads(branch)
    assert blocking(branch) == []


def test_white_space_in_a_used_file_is_a_reroll(flaked):
    flaked.append("policy.md", "\n")
    record_reads(flaked)
    found = review(flaked)["rerolled"]
    assert found["blocks"] and "only white space changed, in policy.md" in found["message"]


def test_white_space_in_a_used_file_that_was_never_committed(branch):
    branch.write("policy.md", "still fine\n")
    branch.write(branch.machine.home / "flake", "")
    branch.evalgit("run", code=1)
    branch.append("policy.md", "\n")
    record_reads(branch)
    assert blocking(branch) == ["rerolled"]


@pytest.mark.slow
def test_white_space_that_brings_back_a_pass_which_read_other_files(branch):
    record_reads(branch, "--all", reads="other.md", flake=True, code=1)
    branch.append("other.md", "\n")
    branch.commit()
    assert blocking(branch) == ["rerolled"]


def test_an_edit_to_what_only_a_pass_read_is_no_fix(project):
    with_reader(project, RED | {"trials": 2})
    project.write("bad.md", "no\n")
    record_reads(project)
    project.git("checkout", "-qb", "topic")
    record_reads(project, "--all", reads="other.md\nbad.md", code=1)
    project.write("other.md", "reworded\n")
    project.commit()
    assert "nothing changed that the failed" in review(project)["rerolled"]["message"]


def test_naming_the_used_file_in_inputs_is_no_fix(flaked):
    flaked.replace(CONFIG, "[rules.md]", "[rules.md, policy.md]")
    record_reads(flaked)
    assert blocking(flaked) == ["loosened"]


def test_no_longer_observing_needs_a_reason_if_it_ends_a_failure(flaked):
    flaked.append(CONFIG, "  observe: false\n")
    flaked.append("policy.md", "This may or may not help.\n")
    record_reads(flaked)
    found = review(flaked)
    assert "`observe`" in found["subject_changed"]["message"]
    assert found["loosened"]["blocks"] and "observe" in found["loosened"]["message"]


def test_a_deleted_failure_whose_reads_still_hold(flaked):
    flaked.reports()[-1].unlink()
    flaked.commit()
    clone = flaked.clone("clone")
    record_reads(clone)
    assert blocking(clone, "origin/main") == ["report_deleted"]


def test_an_edit_to_what_only_the_judge_read_is_no_fix(project):
    project.write("strict.txt", "grade")
    with_judge(project, judged("one"), settings="  inputs: []\n")
    verdict = json.dumps({"verdicts": [{"id": 1, "pass": False, "explanation": "No."}]})
    strict = f"if open('strict' + '.txt').read() == 'fail': exit(print({verdict!r}))\n"
    project.write("judge.py", strict + JUDGE)
    project.write("strict.txt", "fail")
    record_reads(project, code=1)
    project.git("checkout", "-qb", "topic")
    project.write("strict.txt", "grade")
    record_reads(project)
    assert "the judge's strict.txt" in review(project)["loosened"]["message"]


@pytest.fixture
def failed_of_old(project):
    """A branch off a main whose one result is a failure of scheme 1."""
    with_reader(project, RED)
    project.write("uv.lock", "Only scheme 2 binds this.")
    path = record_reads(project, flake=True, code=1)
    now = Assessment(Snapshot.of_worktree(repo := Repository(str(project.root))))
    old = scheme_1.Binder(now.admission).bind(now.cases[0].entry)
    inputs = {each.name: to_builtins(record_inputs(repo, each, {})) for each in old.sets}
    [result] = json.loads(path.read_text())["cases"]
    result |= {"scheme": 1, "digest": old.digest, "inputs": list(inputs), "trial": "old"}
    path.write_text(sealed({"format": 1, "inputs": inputs, "cases": [result]}))
    project.git("commit", "-qa", "--amend", "--no-edit")
    clone = project.clone("clone")
    clone.git("checkout", "-qb", "topic")
    assert clone.states() == {"red": "failed"}
    return clone


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        (lambda project: project.append("rules.md", "Mended.\n"), {}),
        (lambda project: project.append("rules.md", "\n"), {"rerolled": True}),
        (
            lambda project: project.replace(CONFIG, "[rules.md]", "[]"),
            {"loosened": True, "inputs_narrowed": False},
        ),
    ],
)
def test_a_new_scheme_washes_no_failure(failed_of_old, change, kinds):
    change(failed_of_old)
    record_reads(failed_of_old)
    assert {kind: each["blocks"] for kind, each in review(failed_of_old).items()} == kinds


@pytest.mark.slow
def test_a_failure_of_scheme_1_may_be_overruled_but_not_deleted(failed_of_old):
    record_reads(failed_of_old, "red", "--overrule", "The service was down")
    assert list(review(failed_of_old)) == ["overruled"]
    failed_of_old.git("reset", "-q", "--hard", "main")
    failed_of_old.reports()[0].unlink()
    record_reads(failed_of_old, "--all")
    assert blocking(failed_of_old) == ["report_deleted"]


@pytest.mark.parametrize(("rules", "left"), [("", 2), ("Mended.\n", 1)])
@pytest.mark.slow
def test_prune_keeps_a_failure_of_scheme_1_beside_a_later_pass_on_its_content(
    failed_of_old, rules, left
):
    project = failed_of_old
    project.append("rules.md", rules)
    record_reads(project, "--all", code=None)
    project.append("rules.md", "Moved on.\n")
    project.commit()
    project.evalgit("prune")
    assert len(project.reports()) == left
