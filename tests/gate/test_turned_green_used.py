"""The review of a failure that turns green, where the trials read files beyond their digest."""

import pytest

from tests.gate.test_turned_green import CONFIG, blocking, review
from tests.support.readers import record_reads, with_reader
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
