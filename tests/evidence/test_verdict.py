import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.evidence.reports import Overrule, Report, Result
from evalgit.evidence.verdict import Policy, Tally, tally_trials

STATUSES = {"p": "passed", "f": "failed", "e": "error"}


def result(batch, trial, letter):
    labels = {"evaluator": "", "eval_method": "", "duration_ms": 0, "notes": ""}
    return Result(id="c", digest="d", batch=batch, trial=trial, status=STATUSES[letter], **labels)


def batch(name, letters, **fields):
    results = [result(name, f"{name}{n}", letter) for n, letter in enumerate(letters)]
    return Report(format=1, cases=results, **fields)


def state(reports, redline=False):
    tallies = tally_trials({str(n): report for n, report in enumerate(reports)}, {"d"})
    return Policy(3, 2, redline).state(tallies.get("d", Tally()))


@pytest.mark.parametrize(
    ("batches", "expected"),
    [
        ("ppf", "passed"),
        ("pff", "failed"),
        ("ff", "failed"),
        ("pff ppp", "failed"),
        ("ppf fpp", "passed"),
        ("p p", "stale"),
        ("pp", "passed"),
        ("pfe", "error"),
        ("ppp eee", "passed"),
    ],
)
def test_two_of_three(batches, expected):
    assert state([batch(f"b{n}", each) for n, each in enumerate(batches.split())]) == expected


def test_a_red_line_allows_no_failure():
    assert state([batch("a", "ppf")], redline=True) == "failed"


def test_a_copied_trial_counts_once():
    assert state([batch("a", "p")] * 3) == "stale"


def test_a_monitoring_run_neither_proves_nor_overrules():
    assert state([batch("a", "ppp", evidence=False)]) == "stale"
    overruled = [Overrule("c", "d", ["a0", "a1"], "flake")]
    monitoring = batch("m", "", overruled=overruled, evidence=False)
    assert state([batch("a", "ff"), batch("b", "ppp"), monitoring]) == "failed"
    assert state([batch("a", "ff"), batch("b", "ppp", overruled=overruled)]) == "passed"


trials = st.sampled_from("12345")
reports = st.builds(
    Report,
    format=st.just(1),
    cases=st.lists(st.builds(result, st.sampled_from("ab"), trials, st.sampled_from("ppfe"))),
    overruled=st.lists(trials.map(lambda trial: Overrule("c", "d", [trial], "")), max_size=1),
)


@given(st.lists(reports, min_size=2, max_size=5), st.data())
def test_the_order_of_reports_does_not_matter(given_reports, data):
    assert state(data.draw(st.permutations(given_reports))) == state(given_reports)
