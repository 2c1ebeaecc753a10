import json

import pytest

from tests.support.subjects import SCRIPTED, case, run_scripted, with_bot


def test_one_case_of_three_leaves_the_others_blocked(project, machine):
    with_bot(project, "print('yes')", case("one"), case("two"), case("three"))
    done = project.evalgit("run", "one")
    assert "Blocked" in done.out and "two, three" in done.out
    project.commit()
    assert "two, three" in project.evalgit("gate", code=1).text
    assert machine.calls() == ["one"]


def test_only_what_lacks_evidence_runs(green, machine):
    assert "Nothing to run" in green.evalgit("run").out
    assert len(machine.calls()) == 2 and len(green.reports()) == 1
    green.replace("Eval/golden_set.yaml", "a jacket", "a scarf")
    green.evalgit("run")
    assert machine.calls()[2:] == ["Can I return a scarf?"]


def test_only_the_error_is_asked_again(project, machine):
    with_bot(project, SCRIPTED, case("one"), case("two"), case("three"))
    first = run_scripted(project, "yes no 503", code=1)
    assert first.states == {"one": "passed", "two": "failed", "three": "error"}
    second = run_scripted(project, "yes yes yes", code=1)
    assert second.states == {"one": "passed", "two": "failed", "three": "passed"}
    assert machine.calls()[3:] == ["three"]


def test_all_with_only_errors_is_not_green(project):
    with_bot(project, SCRIPTED)
    run_scripted(project, "yes", code=0)
    project.commit()
    done = run_scripted(project, "503 503", "--all", code=1)
    assert (done.json["verdict"], done.states) == ("blocked", {"one": "error"})
    text = project.evalgit("run", "--all", code=1).out
    assert "HTTP 503" in text and "Green" not in text
    assert project.states() == {"one": "passed"}


def test_tags_select_and_unknown_names_are_errors(project, machine):
    cases = case("refund", tags=["billing"]), case("two"), case("old", tier="archived")
    with_bot(project, "print('yes')", *cases)
    assert "`refund`?" in project.evalgit("run", "two", "refnd", code=2).err
    assert "`billing`?" in project.evalgit("run", "--tag", "biling", code=2).err
    assert "archived" in project.evalgit("run", "old", code=2).err
    project.evalgit("run", "--tag", "billing")
    assert machine.calls() == ["refund"]


def test_an_open_batch_is_completed_with_its_failures(project, machine):
    with_bot(project, SCRIPTED, case("one", trials=3, min_pass=2))
    assert run_scripted(project, "no 503 yes", code=1).states == {"one": "error"}
    assert run_scripted(project, "no yes yes", code=1).states == {"one": "failed"}
    assert len(machine.calls()) == 4
    run_scripted(project, "yes yes yes", "--all", code=0)
    assert project.states() == {"one": "failed"}


@pytest.mark.slow
def test_a_failed_case_skips_its_last_trials(project, machine):
    with_bot(project, SCRIPTED, case("one", trials=5))
    run_scripted(project, "yes no yes yes yes", code=1)
    assert len(machine.calls()) == 2


def test_watch_cases_run_but_neither_block_nor_prove(project):
    watched = case("no", gating="watch")
    with_bot(project, "print(prompt)", watched, case("yes"))
    done = project.evalgit("run", "--json")
    assert (done.json["verdict"], done.states["no"]) == ("green", "failed")
    project.cases(case("yes", gating="watch"))
    project.evalgit("run", code=1)


def test_a_draft_tried_by_id_makes_no_evidence(project, machine):
    with_bot(project, "print(prompt)", case("yes", tier="draft"), case("no", tier="draft"))
    assert "1 passed" in project.evalgit("run", "yes").out
    assert project.evalgit("run", "no", "--json", code=1).states == {"no": "failed"}
    assert machine.calls() == ["yes", "no"] and not project.reports()


def test_an_unfinished_draft_says_why_it_cannot_run(project):
    with_bot(project, "print('yes')", case("one"), case("two", tier="draft", affected_by=["gone"]))
    assert "refs" in project.evalgit("run", "two", code=1).out


def test_a_draft_does_not_take_the_trials_of_its_active_twin(project):
    twin = case("two", prompt="one", inputs=["/rules.md"], tier="draft", trials=2)
    with_bot(project, "print('yes')", case("one"), twin)
    project.evalgit("run", "one", "two")
    assert project.states() == {"one": "passed"}


def test_overrule_needs_a_whole_new_batch(project):
    with_bot(project, SCRIPTED)
    run_scripted(project, "no", code=1)
    overrule = "one", "--overrule", "the API was down"
    assert run_scripted(project, "503", *overrule, code=1).states == {"one": "failed"}
    assert run_scripted(project, "no", *overrule, code=1).states == {"one": "failed"}
    assert run_scripted(project, "yes", *overrule, code=0).states == {"one": "passed"}
    *_, before, last = (json.loads(path.read_text()) for path in project.reports())
    assert last["overruled"][0]["trials"] == [before["cases"][0]["trial"]]
    assert last["overruled"][0]["reason"] == "the API was down"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--overrule", "why"], "name each case"),
        (["refund", "--overrule", " "], "needs a reason"),
        (["refund", "--overrule", "ask a@example.com"], "email address"),
        (["refund", "--overrule", "why"], "no failure to overrule"),
        (["--trigger", "../x"], "--trigger"),
    ],
)
def test_a_bad_request_asks_nothing(shop, machine, arguments, cause):
    assert cause in shop.evalgit("run", *arguments, code=2).err
    assert not machine.calls()
