import shutil

import pytest

from tests.support.judges import judged, judged_prompts, with_judge
from tests.support.subjects import case, with_bot

FILE_CASE = {"id": "file", "verification": {"file": "rules.md", "grep": "kind"}}


def test_a_dry_run_counts_the_calls_and_changes_nothing(project):
    with_judge(project, judged("a", trials=3, negative_example="no"), case("b"), FILE_CASE)
    plan = project.evalgit("run", "--dry-run", "--json").json
    calls = {route["role"]: route["calls"] for route in plan["spending"]["routes"]}
    assert calls == {"subject": 4, "judge": 4} and plan["plan"]["trials"] == 5
    assert project.evalgit("status", "--json").json["spending"] == plan["spending"]
    assert not project.git("status", "--porcelain").out and not project.machine.calls()
    project.evalgit("run")
    assert (len(project.machine.calls()), len(judged_prompts(project))) == (4, 4)
    project.replace("Eval/golden_set.yaml", "says yes", "says please")
    text = project.evalgit("status").out
    assert (
        "judge: 4 calls" in text and "3 answers from the cache" in text and "subject:" not in text
    )


@pytest.mark.slow
def test_the_cap_proves_whole_cases_and_leaves_the_rest(project):
    with_judge(project, *(judged(name, trials=2) for name in "abc"), FILE_CASE)
    done = project.evalgit("run", "--max-calls", "5", "--json", "-j1", code=1)
    assert done.states == {"a": "passed", "b": "never_run", "c": "never_run", "file": "passed"}
    assert "--max-calls 5" in done.err
    project.evalgit("run", "--max-calls", "5", code=1)
    assert len(project.machine.calls()) + len(judged_prompts(project)) == 8
    project.evalgit("run", "--max-calls", "4")


def test_free_runs_only_what_is_known_to_need_no_model(project):
    with_judge(project, judged("a"), case("b"), FILE_CASE)
    states = project.evalgit("run", "--free", "--json").states
    assert states == {"a": "never_run", "b": "never_run", "file": "passed"}
    project.replace("Eval/config.yaml", "  inputs:", "  free: true\n  inputs:")
    assert project.evalgit("run", "--free", "--json").states["b"] == "passed"
    assert project.machine.calls() == ["b"]


def test_a_judge_that_is_also_the_subject_is_named(project):
    with_judge(project, judged("a"), settings="  model: us.anthropic.claude-x\n")
    assert "same model" not in project.evalgit("run", "--dry-run").err
    project.replace("Eval/config.yaml", "  inputs:", "  model: claude-x\n  inputs:")
    assert "same model" in project.evalgit("run").err
    assert '"judge":["us.anthropic.claude-x"]' in project.reports()[0].read_text()


@pytest.mark.parametrize("apart", [True, False])
@pytest.mark.slow
def test_shards_split_the_stale_cases_evenly_and_merge(project, apart):
    with_bot(project, "print('yes')", *(case(f"c{number}") for number in range(10)))
    project.record("c0", "c3", "c6")
    taken = []
    for index in (1, 2, 3):
        machine = project.clone(f"shard{index}") if apart else project
        done = machine.evalgit("run", "--shard", f"{index}/3", "--json")
        taken.append(done.json["run"]["trials"]["passed"])
        if apart:
            shutil.copy(
                machine.root / done.json["run"]["report"], project.root / "Eval/EvalHistory"
            )
    assert taken == [3, 2, 2] and len(project.machine.calls()) == 10
    project.commit()
    project.evalgit("gate")


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "a/b"])
def test_a_shard_out_of_range_is_refused(shop, shard):
    assert "I/N" in shop.evalgit("run", "--shard", shard, code=2).err
