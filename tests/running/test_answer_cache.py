import json
import shutil

import pytest

from tests.support.judges import judged, judged_prompts, script_judge, with_judge
from tests.support.subjects import SCRIPTED, case, run_scripted, wait_until, with_bot

CASES = "Eval/golden_set.yaml"


@pytest.mark.slow
def test_an_edited_keyword_or_rubric_calls_the_subject_zero_times(project):
    with_judge(project, judged("a", trials=2), case("b"))
    project.record()
    project.replace(CASES, "says yes", "says please")
    project.replace(CASES, '"yes"', '"sorry"')
    done = project.evalgit("run", "--json", code=1)
    assert done.states == {"a": "passed", "b": "failed"}
    assert len(project.machine.calls()) == 3 and len(judged_prompts(project)) == 4


@pytest.mark.slow
def test_another_judge_grades_the_same_answers(project):
    with_judge(project, judged("a"))
    project.record()
    project.append("judge.py", "# stricter\n")
    project.evalgit("run")
    assert len(project.machine.calls()) == 1 and len(judged_prompts(project)) == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.append("rules.md", "More.\n"),
        lambda project: project.append("extra.md", "More.\n"),
        lambda project: project.replace(CASES, '"prompt": "a"', '"prompt": "b"'),
        lambda project: project.replace("Eval/config.yaml", "bot.py", "bot.py -v"),
    ],
)
@pytest.mark.slow
def test_what_shapes_the_answer_asks_again(project, change):
    project.write("extra.md", "Named by the case.\n")
    with_bot(project, "print('yes')", case("a", affected_by=["extra.md"]))
    project.record()
    change(project)
    project.evalgit("run")
    assert len(project.machine.calls()) == 2


def test_a_cached_answer_is_never_a_second_trial(project):
    with_bot(project, SCRIPTED, case("a", trials=1))
    run_scripted(project, "yes", code=0)
    project.replace(CASES, '"trials": 1', '"trials": 2')
    assert run_scripted(project, "no", code=1).states == {"a": "failed"}


@pytest.mark.slow
def test_an_answer_that_two_cases_share_is_one_trial_and_shows_for_both(project):
    twin = case("b", prompt="a", expected_response_excludes=["no"])
    with_bot(project, SCRIPTED, case("a"))
    run_scripted(project, "yes", code=0)
    project.cases(case("a"), twin)
    run_scripted(project, "503", code=0)
    assert all(project.evalgit("show", name, "--json").json["answer"] for name in "ab")
    project.cases(case("c", prompt="a", trials=2, expected_response_excludes=["x"]))
    assert run_scripted(project, "no", code=1).states == {"c": "failed"}


def test_deleting_a_red_report_brings_the_same_failure_back(project):
    with_bot(project, SCRIPTED)
    run_scripted(project, "no", code=1)
    project.reports()[0].unlink()
    assert run_scripted(project, "yes", code=1).states == {"one": "failed"}


@pytest.mark.slow
def test_all_and_overrule_ask_afresh_and_an_overruled_answer_stays_out(project):
    with_bot(project, SCRIPTED, case("a", trials=1))
    run_scripted(project, "yes", code=0)
    run_scripted(project, "no", "--all", code=1)
    run_scripted(project, "yes", "a", "--overrule", "a flake", code=0)
    project.cases(case("a", trials=2, expected_response_excludes=["no"]))
    run_scripted(project, "503", code=0)
    assert len(project.machine.calls()) == 3


@pytest.mark.slow
def test_an_answer_to_edited_inputs_is_not_kept(project):
    body = """
        if not (home / "edited").exists():
            (home / "edited").touch()
            pathlib.Path("rules.md").write_text("Be kind.\\n")
        print("yes")
    """
    with_bot(project, body)
    project.evalgit("run", code=1)
    project.evalgit("run")
    assert len(project.machine.calls()) == 2


def kill_while_judging_the_second_case(project):
    with_judge(project, judged("a"), judged("b"), judged("c"))
    script_judge(project, "grade", "hang")
    running = project.start("run", "-j1")
    wait_until(lambda: (project.machine.home / "replies").read_text() == "[]")
    running.kill()
    running.communicate()


@pytest.mark.slow
def test_after_kill_9_only_what_had_not_finished_is_paid_for(project):
    kill_while_judging_the_second_case(project)
    project.evalgit("run")
    assert project.machine.calls() == ["a", "b", "c"]
    assert len(judged_prompts(project)) == 4  # a, b (killed), b, c


@pytest.mark.slow
def test_a_killed_run_cannot_vouch_for_inputs_touched_since(project):
    kill_while_judging_the_second_case(project)
    project.write("rules.md", project.read("rules.md"))
    project.evalgit("run", "-j1")
    assert project.machine.calls() == ["a", "b", "a", "b", "c"]


def test_a_probe_sees_what_the_subject_did_or_the_subject_runs_again(project):
    probe = {"command": "cat ~/made", "negative_command": "cat ~/never || echo FAIL"}
    body = "(home / 'made').write_text('ok'); print('yes')"
    with_bot(project, body, case("a", verification=probe, affected_by=["rules.md"]))
    project.record()
    (project.machine.home / "made").unlink()
    project.replace(CASES, '"yes"', '"ye"')
    project.evalgit("run")
    assert len(project.machine.calls()) == 1
    project.replace(CASES, "cat ~/made", "grep ok ~/made")
    project.evalgit("run")
    assert len(project.machine.calls()) == 2


@pytest.mark.parametrize("damage", [b"", b"not a database" * 999, None])
@pytest.mark.slow
def test_a_damaged_cache_only_costs_calls(project, damage):
    with_bot(project, "print('yes')")
    project.record()
    folder = project.root / ".git/evalgit"
    shutil.rmtree(folder)
    if damage is None:
        folder.touch()
    else:
        project.write(".git/evalgit/answers-1.db", damage)
    project.replace(CASES, '"yes"', '"ye"')
    project.evalgit("run")
    assert len(project.machine.calls()) == 2


@pytest.mark.slow
def test_show_prints_the_answer_the_calls_and_each_verdict(project):
    said = {
        "response": "yes \x1b[2J",
        "trajectory": [{"tool": "Bash", "input": "rm", "denied": True}],
    }
    with_judge(project, judged("a", "says yes", "says no"), answer=f"print({json.dumps(said)!r})")
    project.replace("Eval/config.yaml", "  inputs:", "  output: json\n  inputs:")
    assert "no trial yet" in project.evalgit("show", "a", code=2).err
    project.record(code=1)
    text = project.evalgit("show", "a").out
    assert "yes \\x1b[2J" in text and 'Bash "rm"  (denied)' in text
    assert "pass  says yes" in text and "fail  says no" in text
    elsewhere = project.clone("elsewhere").evalgit("show", "a", "--json").json
    assert elsewhere["status"] == "failed" and elsewhere["answer"] is None
    assert "says no" in elsewhere["checks"][0]["notes"]


@pytest.mark.slow
def test_show_gives_the_latest_trial_and_a_drafts_too(project):
    with_bot(project, SCRIPTED, case("a"), case("d", tier="draft"))
    run_scripted(project, "yes1", code=0)
    run_scripted(project, "yes2", "--all", code=0)
    run_scripted(project, "no", "d", code=1)
    assert project.evalgit("show", "a", "--json").json["answer"]["response"] == "yes2\n"
    assert "not evidence" in project.evalgit("show", "d").out
