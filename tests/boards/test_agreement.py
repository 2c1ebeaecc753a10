"""`board agreement`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.boards.agreement import kappa
from tests.support.boards import ALL_GOOD, make_board
from tests.support.model_apis import ModelServer, config, verdicts


@pytest.fixture
def judge(project):
    def script(request):
        return "No idea." if "GARBLE" in request.prompt else verdicts("BAD" not in request.prompt)

    with ModelServer("openai", script) as server:
        project.write("Eval/config.yaml", config(judge=server.settings()))
        yield server


def compare(project, *arguments, **options):
    return project.evalgit("board", "agreement", "diner", *arguments, **options)


def test_errors_and_undecided_stay_out_of_the_counts(project, judge):
    marked = {"cook-cm-in": "fail", "cook-cm-out": "fail", "cook-per-calm": "undecided"}
    answers = {"cook-cm-out": "BAD", "waiter-cm-in": "BAD", "waiter-cm-out": "GARBLE"}
    make_board(project, answers=answers, grades=ALL_GOOD | marked)
    result = compare(project, "--json", code=1).json
    assert list(result["false_passes"]) == ["cook-cm-in"]
    assert list(result["false_failures"]) == ["waiter-cm-in"]
    assert list(result["judge_errors"]) == ["waiter-cm-out"]
    assert result["undecided"] == ["cook-per-calm"]
    assert (result["compared"], result["agreed"], result["kappa"]) == (6, 4, 0.25)
    assert any("1. Target of cook-cm-in." in prompt for prompt in judge.prompts)
    assert not any("Missed it." in prompt for prompt in judge.prompts)


def test_verdicts_are_capped_and_cached_for_one_judge(project, judge):
    make_board(project, grades=ALL_GOOD)
    assert len(compare(project, "--max-calls", "3", "--json", code=1).json["not_asked"]) == 5
    assert "kappa: undefined" in compare(project).text
    assert len(judge.requests) == 8
    project.write("Eval/config.yaml", config(judge=judge.settings(model="another")))
    assert compare(project, "--dry-run", "--json").json["spending"]["model_calls"] == 8


def test_it_needs_a_judge_and_grades(project, judge):
    make_board(project, answers=True)
    assert "no decided grade" in compare(project, code=2).text
    project.write("Eval/config.yaml", "{}")
    assert "no judge" in compare(project, code=2).text


@given(st.lists(st.tuples(st.booleans(), st.booleans())))
def test_kappa_is_symmetric_bounded_and_undefined_only_without_variety(votes):
    value = kappa(votes)
    assert (value is None) == (len({vote for both in votes for vote in both}) < 2)
    assert value == kappa([(two, one) for one, two in votes])
    assert value is None or -1 <= value <= 1
