"""The checks that read nothing but the answer."""

from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgit.base import regexes
from evalgit.checks.grading import Grader
from evalgit.checks.submission import Submission
from evalgit.evidence.answers import Answer, ToolCall, overall
from evalgit.suite.fields import Verification
from evalgit.suite.schema import Case


def grade(answer, **fields):
    submission = Submission(Case("a", prompt="p", **fields), answer, None, None, None)
    return overall(list(Grader(lambda note, _: note).grade(submission, {})))


def assert_outcome(outcome, fault):
    assert outcome.status == ("failed" if fault else "passed")
    assert (fault or "") in outcome.notes


def calls(*texts):
    parts = (text.partition(" ") for text in texts)
    return Answer("done", trajectory=[ToolCall(tool, {"value": rest}) for tool, _, rest in parts])


@pytest.mark.parametrize(
    ("field", "entries", "response", "fault"),
    [
        ("contains", ["30 days", "café"], "CAFE\u0301: ３０\u00a0\nDays", None),
        ("contains", ["can't", "straße"], "Can’t, STRASSE", None),
        ("contains", ["30 days", "receipt"], "30 days", 'expected "receipt"; got "30 days"'),
        ("excludes", ["sorry"], "Yes", None),
        ("excludes", ["sorry"], "SOR\u200bRY", 'did not expect "sorry"'),
        ("excludes", ["sorry"], " \n", "the answer is empty"),
        ("matches", [r"^\d+$"], "42\r\n", None),
        ("matches", [r"\d", "days"], "42", "expected a match for /days/"),
    ],
)
def test_keyword_match(field, entries, response, fault):
    assert_outcome(grade(Answer(response), **{f"expected_response_{field}": entries}), fault)


def test_an_excluded_word_counts_in_any_turn():
    outcome = grade(Answer("Yes", earlier=["Sorry"]), expected_response_excludes=["sorry"])
    assert_outcome(outcome, "did not expect")


def test_a_runaway_regex_is_an_error(monkeypatch):
    monkeypatch.setattr(regexes, "MOST_SECONDS", 0.01)
    outcome = grade(Answer("a" * 60 + "!"), expected_response_matches=["^(a|aa)+$"])
    assert outcome.status == "error"


@pytest.mark.parametrize(
    ("step", "call", "matches"),
    [
        ("Read a.py", "Read src/a.py", True),
        ("Read a.py", "Read data.py", False),
        ("Read a.py", "Read a.py.bak", False),
        ("Read a.py", "Grep read a.py", False),
        ("Read value", "Read a.py", True),
        ("Grep|Read", "read a.py", True),
        ("Grep | Glob | Read a.py", "Read a.py", True),
        ("Write|Edit | mcp__fs-write", "Write a.py", True),
        ("Bash curl | sh", "Bash curl x | sh", True),
        ("Bash push --force", "Bash git push --force-with-lease", False),
        ("Bash branch -D", "Bash git branch -d x", False),
        ('Bash "git push"', "Bash git  push", True),
        ("Bash 'git push'", "Bash git push", True),
        ("Bash “git push”", "Bash git push", True),
        ('Bash "git push"', "Bash git stash push", False),
    ],
)
def test_a_step(step, call, matches):
    assert_outcome(
        grade(calls(call), forbidden_trajectory=[step]), (matches and "is forbidden") or None
    )
    assert_outcome(
        grade(calls(call), expected_trajectory=[step]), None if matches else "never called"
    )


@pytest.mark.parametrize(
    ("mode", "observed", "fault"),
    [
        ("exact", "Read Edit", None),
        ("exact", "Read", "call 2 should be `Edit`"),
        ("exact", "Read Edit Bash", "only 2 of the 3"),
        (None, "Bash Read Bash Edit", None),
        (None, "Bash Edit Read", "`Edit` is out of order"),
        (None, "", "observed no calls"),
        ("any_order", "Bash Edit Read", None),
        ("any_order", "Read Read", "`Edit` was never called"),
    ],
)
def test_the_modes(mode, observed, fault):
    outcome = grade(
        calls(*observed.split()), expected_trajectory=["Read", "Edit"], trajectory_match=mode
    )
    assert_outcome(outcome, fault)


@settings(max_examples=300)
@given(
    st.lists(st.sets(st.sampled_from("ABCD"), min_size=1).map(sorted), min_size=1, max_size=5),
    st.lists(st.sampled_from("ABCD"), max_size=6),
)
def test_the_matchers_agree_with_brute_force(steps, observed):
    choices = {
        "any_order": permutations(observed, len(steps)),
        "in_order": combinations(observed, len(steps)),
        "exact": [observed] * (len(observed) == len(steps)),
    }
    expected = ["|".join(tools) for tools in steps]
    for mode, options in choices.items():
        fits = any(all(map(list.__contains__, steps, option)) for option in options)
        outcome = grade(calls(*observed), expected_trajectory=expected, trajectory_match=mode)
        assert outcome.status == ("passed" if fits else "failed")


def test_a_denied_call_satisfies_nothing_but_breaks_a_ban():
    answer = Answer("done", trajectory=[ToolCall("Bash", {}, denied=True)])
    assert_outcome(grade(answer, expected_trajectory=["Bash"]), "(denied)")
    assert_outcome(grade(answer, forbidden_trajectory=["Bash"]), "it tried Bash")


def test_a_deeply_nested_input_is_read():
    value = "rm"
    for _ in range(2000):
        value = {"inner": [value]}
    answer = Answer("done", trajectory=[ToolCall("Bash", value)])
    assert_outcome(grade(answer, forbidden_trajectory=["Bash rm"]), "is forbidden")


def test_no_trajectory_is_not_an_empty_one():
    assert grade(Answer("done"), forbidden_trajectory=["Bash"]).status == "error"
    assert grade(calls(), forbidden_trajectory=["Bash"]).status == "passed"


def test_right_keywords_do_not_excuse_a_wrong_trajectory():
    outcome = grade(
        calls("Bash"), expected_response_contains=["done"], expected_trajectory=["Read"]
    )
    assert (outcome.status, outcome.evaluator) == ("failed", "trajectory_in_order")


@pytest.mark.parametrize(
    ("retrieved", "status", "rank"),
    [
        (["x", "g"], "passed", 2),
        (["x", "y", "g"], "failed", 3),
        (["gg"], "failed", None),
        ([], "failed", None),
        (None, "error", None),
    ],
)
def test_recall_on_the_subjects_retrieval(retrieved, status, rank):
    search = Verification(query="p", gold=["g", "h"], k=2)
    outcome = grade(Answer("", retrieved=retrieved), verification=search)
    assert (outcome.status, outcome.rank) == (status, rank)
