"""A failure turns green only through a change to what is tested, or with a reason on record."""

import pytest

from tests.support.judges import JUDGE, JUDGE_SETTINGS, script_judge
from tests.support.subjects import SCRIPTED, case, run_scripted, with_bot

CONFIG = "Eval/config.yaml"
RED = case("red", redline=True, affected_by=["terms.md"])
OTHER = case("other", expected_response_contains=["yes", "y"])


@pytest.fixture
def branch(project):
    """A branch off a green main. Its subject says what it is told to."""
    project.write("terms.md", "Terms.\n")
    with_bot(project, SCRIPTED, RED)
    record(project, "yes")
    project.git("checkout", "-qb", "topic")
    return project


@pytest.fixture
def failed(branch):
    branch.append("terms.md", "Broken.\n")
    record(branch, "no")
    return branch


def record(project, script, *arguments):
    done = run_scripted(project, script, *arguments, code=None)
    project.commit()
    return done


def review(project, base="main"):
    found = project.evalgit("gate", "--base", base, "--json", code=None).json
    assert {each["state"] for each in found["cases"]} == {"passed"}
    blocking = [each for each in found["weakened"] if each["blocks"]]
    assert found["verdict"] == ("blocked" if blocking else "green")
    return {each["kind"]: each for each in found["weakened"]}


def blocking(project, base="main"):
    return sorted(kind for kind, each in review(project, base).items() if each["blocks"])


def swap_subject(project):
    project.replace(CONFIG, "python3 bot.py", "echo yes")


def loosen_keyword(project):
    project.cases(RED | {"expected_response_contains": ["n"]})


def unbind(project):
    project.cases(RED | {"affected_by": ["rules.md"]})


def bind_more(project):
    project.cases(RED | {"affected_by": ["terms.md", "bot.py", "unrelated.md"]})


def label_model(project):
    project.append(CONFIG, "  model: larger\n")


def reword(project):
    project.cases(RED | {"prompt": "red, and say yes"})


@pytest.mark.parametrize(
    ("cheat", "cause"),
    [
        (swap_subject, "`subject.command`"),
        (loosen_keyword, "the case"),
        (unbind, "its inputs"),
        (label_model, "`subject.model`"),
        (reword, "the case"),
    ],
)
@pytest.mark.parametrize("with_an_edit", [False, True])
@pytest.mark.two_variants
@pytest.mark.slow
def test_other_terms_need_a_reason(failed, cheat, cause, with_an_edit):
    cheat(failed)
    if with_an_edit:
        failed.append("rules.md", "This may or may not help.\n")
    record(failed, "no" if cheat is loosen_keyword else "yes")
    found = review(failed)["loosened"]
    assert found["blocks"] and cause in found["message"] and found["id"] == "red"
    failed.commit("Explain\n\nEval-Weakened: red: The old terms were wrong")
    assert blocking(failed) == []


@pytest.mark.slow
def test_binding_an_unchanged_file_is_no_fix(branch):
    branch.git("checkout", "-q", "main")
    branch.write("unrelated.md", "Text.\n")
    branch.commit()
    branch.git("checkout", "-qB", "topic")
    record(branch, "no", "--all")
    bind_more(branch)
    record(branch, "yes")
    assert blocking(branch) == ["loosened"]


@pytest.mark.slow
def test_binding_the_file_that_was_mended_is_a_fix(failed):
    failed.write("unrelated.md", "The fix.\n")
    bind_more(failed)
    record(failed, "yes")
    assert review(failed) == {}


@pytest.mark.parametrize("with_an_edit", [False, True])
@pytest.mark.slow
def test_fewer_repeats_need_a_reason(project, with_an_edit):
    with_bot(project, SCRIPTED, case("one", trials=3))
    record(project, "yes yes yes")
    project.git("checkout", "-qb", "topic")
    project.append("rules.md", "Broken.\n")
    record(project, "yes no")
    project.cases(case("one", trials=2, min_pass=1))
    if with_an_edit:
        project.append("rules.md", "More.\n")
    record(project, "yes no")
    assert "its repeats" in review(project)["loosened"]["message"]


@pytest.mark.parametrize("how", ["setting", "script"])
@pytest.mark.slow
def test_another_judge_needs_a_reason(project, how):
    project.write("judge.py", JUDGE)
    asked = {"id": "one", "prompt": "Hi", "assertions": ["says yes"]}
    with_bot(project, SCRIPTED, asked, settings=JUDGE_SETTINGS)
    record(project, "yes")
    project.git("checkout", "-qb", "topic")
    project.append("rules.md", "Broken.\n")
    record(project, "no")
    project.append(*((CONFIG, "  model: kinder\n") if how == "setting" else ("judge.py", "1\n")))
    script_judge(project, '{"verdicts": [{"id": 1, "pass": true}]}')
    record(project, "")
    assert "judge" in review(project)["loosened"]["message"]
    assert blocking(project) == ["loosened"]


@pytest.mark.slow
def test_a_fix_needs_no_reason_nor_does_a_stricter_case_with_it(failed):
    failed.replace("terms.md", "Broken", "Mended")
    failed.cases(RED | {"expected_response_excludes": ["never"]})
    record(failed, "yes")
    assert review(failed) == {}


@pytest.mark.slow
def test_a_stricter_case_alone_is_no_fix(failed):
    failed.cases(RED | {"expected_response_excludes": ["never"]})
    record(failed, "yes", "--all")
    assert blocking(failed) == ["loosened"]


@pytest.mark.slow
def test_terms_may_change_once_the_failure_is_mended(failed):
    failed.replace("terms.md", "Broken", "Mended")
    record(failed, "yes")
    label_model(failed)
    record(failed, "yes")
    assert list(review(failed)) == ["subject_changed"]
    assert blocking(failed) == []
    failed.replace("terms.md", "Mended", "Broken")
    record(failed, "yes")
    assert blocking(failed) == ["loosened"]


@pytest.mark.slow
def test_an_experiment_that_was_undone_needs_no_reason(branch):
    branch.append("rules.md", "More.\n")
    label_model(branch)
    record(branch, "no")
    branch.git("checkout", "main", "--", CONFIG)
    record(branch, "yes")
    assert review(branch) == {}


@pytest.mark.slow
def test_a_new_case_may_be_worked_on_freely(branch):
    branch.cases(RED, OTHER)
    record(branch, "no")
    branch.cases(RED, OTHER | {"expected_response_contains": ["no"]})
    record(branch, "")
    assert review(branch) == {}


@pytest.mark.slow
def test_a_failure_at_the_base_counts_and_an_old_one_does_not(failed):
    red = failed.head()
    swap_subject(failed)
    record(failed, "")
    assert blocking(failed, red) == ["loosened"]
    later = failed.head()
    label_model(failed)
    record(failed, "")
    assert blocking(failed, later) == []


def test_dropping_the_report_of_the_failure_hides_nothing(failed):
    failed.reports()[-1].unlink()
    swap_subject(failed)
    record(failed, "")
    fresh = failed.clone("fresh")
    assert blocking(fresh, "origin/main") == ["loosened"]


def test_reverting_the_commit_of_a_failure_hides_nothing(branch):
    record(branch, "no", "--all")
    branch.git("revert", "--no-edit", "HEAD")
    assert blocking(branch) == ["report_deleted"]


def test_an_edit_to_the_report_of_the_failure_cannot_be_verified(failed):
    report = failed.reports()[-1]
    report.write_text(report.read_text().replace('"status":"failed"', '"status":"error"'))
    failed.git("commit", "-qa", "--amend", "--no-edit")
    swap_subject(failed)
    record(failed, "")
    assert report.name in failed.evalgit("gate", "--base", "main", code=2).err


@pytest.mark.slow
def test_an_overruled_failure_has_its_reason(failed):
    record(failed, "yes", "red", "--overrule", "The index was being rebuilt")
    label_model(failed)
    record(failed, "yes")
    assert blocking(failed) == []


@pytest.mark.parametrize("edit", ["{}\n", "\n\n{}", "  {}"])
@pytest.mark.parametrize("redline", [False, True])
@pytest.mark.two_variants
@pytest.mark.slow
def test_white_space_only_rolls_the_dice_again(project, edit, redline):
    with_bot(project, SCRIPTED, case("one", redline=redline))
    record(project, "yes")
    project.git("checkout", "-qb", "topic")
    project.append("rules.md", "Broken.\n")
    run_scripted(project, "no", code=1)  # This text is never committed.
    project.write("rules.md", edit.format(project.read("rules.md")).encode())
    record(project, "yes")
    found = review(project.clone("fresh"), "origin/main")["rerolled"]
    assert found["blocks"] == redline and "rules.md" in found["message"]
    assert "re-rolled" in project.evalgit("diff", "main").out


def test_white_space_after_a_committed_failure_and_an_empty_file(branch):
    branch.git("checkout", "-q", "main")
    branch.write("docs/a.md", "Text.\n")
    branch.cases(RED | {"affected_by": ["docs/"]})
    record(branch, "no")
    branch.git("checkout", "-qB", "topic")
    branch.write("docs/a.md", b"Text.\r\n")
    branch.write("docs/b.md", "\n")
    record(branch, "yes")
    assert blocking(branch) == ["rerolled"]


def test_every_change_of_subject_or_model_is_listed(branch):
    label_model(branch)
    swap_subject(branch)
    branch.commit()
    [found] = branch.evalgit("diff", "main", "--json").json["weakened"][-1:]
    assert (found["id"], found["kind"], found["blocks"]) == ("subject", "subject_changed", False)
    assert '"python3 bot.py" to "echo yes"' in found["message"] and "larger" in found["message"]
