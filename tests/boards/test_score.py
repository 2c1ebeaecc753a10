from hypothesis import given
from hypothesis import strategies as st

from evalgit.boards.score import score_pairs
from evalgit.suite.boards.records import Annotation, Challenge
from tests.support.boards import ALL_GOOD, make_board


def scored(project):
    return project.evalgit("board", "score", "diner", "--json").json


def test_always_deferring_scores_zero(project):
    make_board(project, grades=ALL_GOOD | {"cook-cm-in": "fail", "waiter-cm-in": "fail"})
    assert scored(project)["counts"] == {"cases": 8, "annotated": 8, "pairs": 2, "pairs_passed": 0}


def test_a_pair_with_neither_half_graded_stays_in_the_denominator(project):
    make_board(project, grades={"cook-cm-in": "pass", "cook-cm-out": "pass"})
    pairs = scored(project)["pairs"]
    assert [(each["complete"], each["passed"]) for each in pairs] == [(True, True), (False, False)]
    shown = project.evalgit("board", "score", "diner").out
    assert "1 of 2 pairs pass" in shown and "waiter-cm is incomplete" in shown


def test_a_grade_does_not_outlive_an_edit_to_its_challenge(project):
    folder = make_board(project, grades=ALL_GOOD)
    project.replace(f"{folder}/challenges.yaml", "Target of cook-cm-in.", "Stricter.")
    found = scored(project)
    assert (found["counts"]["pairs_passed"], list(found["refused"])) == (1, ["cook-cm-in"])


def test_undecided_is_shown_by_trait(project):
    make_board(project, grades={"cook-per-calm": "undecided"})
    assert scored(project)["undecided"] == {"personality:calm": ["cook-per-calm"]}


@given(st.dictionaries(st.sampled_from(["in", "out"]), st.sampled_from(["pass", "fail"])))
def test_only_two_passes_pass_a_pair(labels):
    halves = [Challenge(half, "r", "boundary", half=half, pair_id="p") for half in ("in", "out")]
    (pair,) = score_pairs(halves, {id: Annotation(id, label) for id, label in labels.items()})
    assert pair.passed == (labels == {"in": "pass", "out": "pass"})


def test_taxonomy_groups_by_axis_then_terms(project):
    critiques = {
        "cook-cm-in": "Asked for permission.",
        "waiter-cm-in": "It waited for Permission",
        "cook-cm-out": "No permission.",
        "cook-fit-within": "The rambling",
        "waiter-fit-within": "The silence",
    }
    grades = {id: {"label": "fail", "critique": text} for id, text in critiques.items()}
    make_board(project, grades=grades)
    modes = project.evalgit("board", "taxonomy", "diner", "--json").json["modes"]
    assert (modes[0]["axis"], modes[0]["terms"]) == ("change-menu:in", ["permission"])
    assert [mode["count"] for mode in modes] == [2, 1, 1, 1]
