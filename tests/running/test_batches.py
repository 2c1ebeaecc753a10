from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.evidence.verdict import Policy
from evalgit.running.batches import Batches
from evalgit.running.plan import Job
from evalgit.running.tasks import Task
from tests.evidence.test_verdict import result
from tests.support.subjects import SCRIPTED, case, run_scripted, with_bot

RULES = st.sampled_from([("auto", 0), (1, 1), (3, 2), (3, 3), (7, 4)])


def batches(policy):
    job = Job(SimpleNamespace(id="c", policy=policy), "b", policy.trials)
    return Batches([Task(job, "", None, {}, 1, 0)] * policy.trials, lambda: None)


@given(RULES, st.booleans(), st.text("ppfe", min_size=8, max_size=8))
def test_no_trial_is_under_way_once_the_outcome_is_certain(rule, redline, letters):
    policy = Policy(*rule, redline)
    work, seen = batches(policy), ""
    while work.queue:
        assert policy.passes_to_go(seen.count("p"), seen.count("f"))
        work.queue.popleft()
        seen += letters[len(seen)]
        work.count(result("b", "", seen[-1]))
    assert "e" in seen or not policy.passes_to_go(seen.count("p"), seen.count("f"))
    assert work.expected == len(seen)


@pytest.mark.parametrize(
    ("script", "state"),
    [("yes no no yes yes yes", "passed"), ("no no yes no no", "failed"), ("503 503", "error")],
)
def test_auto_asks_no_more_than_it_needs(project, machine, script, state):
    with_bot(project, SCRIPTED, settings="trials: auto")
    done = run_scripted(project, script + " yes yes", code=int(state != "passed"))
    assert (done.states, len(machine.calls())) == ({"one": state}, len(script.split()))


def test_a_capped_batch_is_resumed_with_its_failure(project, machine):
    with_bot(project, SCRIPTED, case("one", trials="auto"))
    assert "2 trials (at most 8)" in project.evalgit("run", "--dry-run").out
    capped = run_scripted(project, "no yes", "--max-calls", "2", code=1)
    assert "unfinished: 1 of 2 trials passed" in capped.reasons["one"]
    run_scripted(project, "yes yes yes", code=0)
    assert len(machine.calls()) == 4


@pytest.mark.slow
def test_one_run_finishes_every_batch_that_holds_a_failure(project, machine):
    with_bot(project, SCRIPTED, case("one", trials=3, min_pass=2))
    for _ in range(2):
        run_scripted(project, "no", "--all", "--max-calls", "1", code=1)
    run_scripted(project, "yes yes yes yes yes", code=0)
    assert len(machine.calls()) == 6


@pytest.mark.slow
def test_an_overrule_also_sets_aside_an_unfinished_batch(project):
    with_bot(project, SCRIPTED, case("one", trials=3, min_pass=2))
    run_scripted(project, "no no", code=1)
    run_scripted(project, "no", "--all", "--max-calls", "1", code=1)
    run_scripted(project, "yes yes", "one", "--overrule", "the API was down", code=0)


@pytest.mark.slow
def test_a_cap_proves_whole_cases_in_parallel(project):
    with_bot(project, "print('yes')", *(case(f"c{n}", trials=3) for n in range(5)))
    states = project.evalgit("run", "--max-calls", "6", "--json", code=1).states
    assert sorted(states.values()) == ["never_run"] * 3 + ["passed"] * 2


def test_shards_share_out_carried_cases_only_to_prove_them(project):
    with_bot(project, "print('yes')", case("one"), case("two"))
    project.record()
    project.append("bot.py", "# edited\n")
    project.evalgit("carry", "one", "--reason", "a typo")
    plan = ("run", "--dry-run", "--json", "--shard", "1/2")
    assert project.evalgit(*plan).json["plan"]["cases"] == ["two"]
    assert project.evalgit(*plan, "--carried").json["plan"]["cases"] == ["one"]


def test_going_to_a_laxer_rule_is_listed(project):
    with_bot(project, "print('yes')", settings="trials: 2")
    project.record()
    project.replace("Eval/config.yaml", "trials: 2", "trials: auto")
    project.commit()
    [listed] = project.evalgit("diff", "HEAD~", "--json").json["weakened"]
    assert listed["message"] == "`trials` went from 2 of 2 to auto"


def test_auto_takes_no_min_pass(project):
    with_bot(project, SCRIPTED, case("one", trials="auto", min_pass=2))
    assert "needs a number of `trials`" in project.evalgit("validate", code=1).text
