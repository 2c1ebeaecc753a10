import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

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


def exact(policy, chance, passes=0, failures=0):
    """The chance that a batch passes, and its mean size, over every way that it can go."""
    if not policy.passes_to_go(passes, failures):
        tally = Tally()
        for each in batch("a", "p" * passes + "f" * failures).cases:
            tally.add(each, "")
        assert passes + failures <= policy.trials
        return {"passed": 1, "failed": 0}[policy.state(tally)], passes + failures
    good = exact(policy, chance, passes + 1, failures)
    bad = exact(policy, chance, passes, failures + 1)
    return tuple(chance * a + (1 - chance) * b for a, b in zip(good, bad, strict=True))


@pytest.mark.parametrize(
    ("rule", "runs", "percentages"),
    [((1, 1), 1.0, [91, 70, 50]), ((3, 2), 2.07, [44, 78, 50]), (("auto", 0), 2.19, [9, 84, 49])],
)
def test_the_rates_that_the_manual_gives(rule, runs, percentages):
    policy, suite = Policy(*rule, False), {0.99: 30, 0.97: 15, 0.92: 9, 0.85: 6}
    assert round(sum(n * exact(policy, p)[1] for p, n in suite.items()) / 60, 2) == runs
    green = (sum(n * exact(policy, p)[0] for p, n in suite.items()) / 60) ** 60
    passing = green, exact(policy, 0.3)[0], exact(policy, 0.5)[0]
    assert [round(100 * (1 - each)) for each in passing] == percentages


@pytest.mark.parametrize(("scheme", "expected"), [(1, "passed"), (2, "stale")])
def test_a_batch_with_a_failure_must_be_finished_before_another_counts(scheme, expected):
    begun = Report(format=1, cases=[replace(result("a", "a0", "f"), scheme=scheme)])
    assert state([begun, batch("b", "pp")]) == expected
    finished = Report(format=1, cases=[result("a", "a1", "p"), result("a", "a2", "p")])
    assert state([begun, batch("b", "pp"), finished]) == "passed"


@pytest.mark.parametrize(
    ("was", "now", "laxer"),
    [
        ((3, 2), ("auto", 0), True),
        (("auto", 0), (3, 2), True),
        (("auto", 0), (1, 1), True),
        (("auto", 0), (3, 3), False),
        (("auto", 0), ("auto", 0), False),
        ((3, 2), (3, 3), False),
    ],
)
def test_a_rule_is_laxer_if_it_passes_a_batch_that_the_other_does_not(was, now, laxer):
    assert Policy(*now, False).is_laxer_than(Policy(*was, False)) == laxer
