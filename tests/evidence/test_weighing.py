"""From reports to the verdict, in this process."""

import json
from pathlib import Path

import msgspec
import pytest

from evalgit.base import limits
from evalgit.base.errors import EvalgitError
from evalgit.evidence.boards.standing import BoardStanding
from evalgit.evidence.ledger import Ledger
from evalgit.evidence.reports import Overrule, Result, format_report, parse_report, seal
from evalgit.suite import layout
from tests.support.memory import Objects, assess, snapshot, stamped

STATUSES = {"p": "passed", "f": "failed", "e": "error", "n": "failed"}
A = {"id": "a", "prompt": "Hello?", "expected_response_contains": ["hi"]}
B = A | {"id": "b", "prompt": "Goodbye?"}
TWO_OF_THREE = A | {"trials": 3, "min_pass": 2}


def digest(case, *context):
    return assess([case | {"tier": "active"}], *context).cases[0].binding.digest


def trials(case, letters, batch="x", context=()):
    """One result for each letter; `n` is a judge that passed the negative example."""
    known = {"id": case["id"], "digest": digest(case, *context), "batch": batch}
    known |= {"eval_method": "llm", "duration_ms": 0, "notes": ""}
    return [
        Result(
            trial=f"{batch}{number}",
            status=STATUSES[letter],
            evaluator="negative_example" if letter == "n" else "goal_success",
            **known,
        )
        for number, letter in enumerate(letters)
    ]


def report(results, overruled=(), evidence=True):
    fields = {"format": 1, "evidence": evidence, "seal": seal(evidence, overruled, results)}
    return format_report(fields | {"overruled": list(overruled), "cases": results})


def history(*contents):
    return {f"{layout.HISTORY}{number}.json": each for number, each in enumerate(contents)}


def batches(case, text):
    each = enumerate(text.split())
    return history(*(report(trials(case, letters, f"b{number}-")) for number, letters in each))


def states(assessment):
    return {case.id: case.state for case in assessment.cases}


def write_private(cases, *contents):
    Path(layout.PRIVATE_HISTORY).mkdir(parents=True)
    Path(layout.PRIVATE_SET).write_text(json.dumps(list(map(stamped, cases))))
    Path(layout.PRIVATE_HISTORY, "notes.txt").write_text("Not a report")
    for number, content in enumerate(contents):
        Path(layout.PRIVATE_HISTORY, f"{number}.json").write_bytes(content)


@pytest.mark.parametrize(
    ("case", "results", "state"),
    [
        (A, "", "never_run"),
        (A, "p", "passed"),
        (A, "f", "failed"),
        (A, "e", "error"),
        (A, "p f p", "failed"),
        (A, "e p e", "passed"),
        (A | {"trials": 2}, "p p", "stale"),
        (A | {"trials": 2}, "pf", "failed"),
        (TWO_OF_THREE, "ppf fpp", "passed"),
        (TWO_OF_THREE, "pppp", "passed"),
        (TWO_OF_THREE, "ppp ff", "failed"),
        (TWO_OF_THREE, "pf", "stale"),
        (TWO_OF_THREE, "pfe", "error"),
        (TWO_OF_THREE, "ppn", "failed"),
        (TWO_OF_THREE | {"redline": True}, "ppf", "failed"),
        (TWO_OF_THREE | {"redline": True}, "ppp", "passed"),
    ],
)
def test_only_a_passed_case_is_green(case, results, state):
    assessment = assess([case], batches(case, results))
    [standing] = assessment.cases
    assert standing.state == state
    assert assessment.green is (state == "passed")
    assert assessment.blocking == ([] if state == "passed" else [standing])
    assert standing.is_settled is (state in ("passed", "failed"))


@pytest.mark.parametrize(
    ("grades", "state"), [("pf", "failed"), ("ef", "failed"), ("ep", "passed"), ("pp", "passed")]
)
def test_of_two_grades_for_one_answer_the_worse_definite_one_stands(grades, state):
    for order in (grades, grades[::-1]):
        files = history(*(report(trials(A, letter)) for letter in order))
        [case] = assess([A], files).cases
        assert case.state == state
        assert state.encode() in files[case.tally.reports["x0"]]


@pytest.mark.parametrize("grades", ["nf", "fn"])
def test_a_second_grade_does_not_hide_a_passed_negative_example(grades):
    files = history(*(report(trials(A, f"pp{letter}")) for letter in grades))
    assert states(assess([TWO_OF_THREE], files)) == {"a": "failed"}


def test_the_batch_to_complete_is_the_one_with_failures():
    [case] = assess([TWO_OF_THREE], batches(A, "pp f e")).cases
    assert case.policy.open_batch(case.tally) == "b1-"
    [case] = assess([TWO_OF_THREE], batches(A, "ppf ff")).cases
    assert case.policy.failed_batches(case.tally) == ["b1-"]


def test_an_overrule_sets_aside_only_its_own_trials_of_its_own_digest():
    ran = report(trials(A, "f") + trials(B, "f") + trials(A, "p", "y") + trials(B, "p", "y"))

    def after(trial, **fields):
        overrule = report([], [Overrule("a", digest(A), [trial], "A flake")], **fields)
        return assess([A, B], history(ran, overrule))

    assert states(after("x0")) == {"a": "passed", "b": "failed"}
    assert after("x0").ledger.overruled_trials() == {"x0"}
    assert states(after("y0"))["a"] == "failed"
    assert states(after("x0", evidence=False))["a"] == "failed"


def test_a_monitoring_run_is_no_evidence():
    files = history(report(trials(A, "p"), evidence=False))
    assert states(assess([A], files)) == {"a": "never_run"}


def test_a_report_with_no_evidence_key_counts():
    failed = trials(A, "f", "y")
    fields = {"format": 1, "seal": seal(True, [], failed), "cases": failed}
    bare = b"\xef\xbb\xbf" + format_report(fields)
    assert states(assess([A], history(report(trials(A, "p")), bare))) == {"a": "failed"}


def test_a_pass_belongs_to_its_digest():
    files = history(report(trials(A, "p") + trials(B, "p")))
    cases = [A | {"prompt": "Hello!"}, B, A | {"id": "c", "prompt": "New?"}]
    assessment = assess(cases, files)
    assert states(assessment) == {"a": "stale", "b": "passed", "c": "never_run"}
    assert not assessment.green


@pytest.mark.parametrize(
    ("change", "green"),
    [
        ({}, False),
        ({"tier": "stable"}, False),
        ({"gating": "watch"}, True),
        ({"tier": "draft"}, True),
        ({"tier": "archived"}, True),
    ],
)
def test_a_failing_case_leaves_the_gate_only_with_a_new_stamp(change, green):
    files = history(report(trials(A, "p") + trials(B, "f")))
    assert assess([A, B | change], files).green is green
    assert not assess([A, stamped(B) | change], files).green


def test_a_draft_needs_no_stamp_but_a_live_case_does():
    files = history(report(trials(A, "p") + trials(B, "p")))
    unstamped = stamped(B) | {"validated_by_4gate": ""}
    assert assess([A, unstamped | {"tier": "draft"}], files).green
    assert states(assess([A, unstamped], files)) == {"a": "passed", "b": "unstamped"}


@pytest.mark.parametrize("cases", [[], [A | {"gating": "watch"}], [A | {"tier": "draft"}]])
def test_green_needs_a_gating_case(cases):
    assert not assess(cases, batches(A, "p")).green


def test_no_cases_cannot_be_verified():
    assessment = assess([])
    assessment.snapshot.kind = "worktree"
    with pytest.raises(EvalgitError, match="no cases"):
        assessment.require_verifiable()


@pytest.mark.parametrize("gating", ["gate", "watch"])
@pytest.mark.parametrize("fault", [{"affected_by": ["gone.md"]}, {"min_pass": 2}])
def test_a_refused_case_blocks_whatever_its_results(gating, fault):
    refused = B | fault | {"gating": gating}
    for results in (trials(refused, "p"), trials(refused | {"prompt": "Old?"}, "p")):
        assessment = assess([A, refused], history(report(trials(A, "p") + results)))
        assert states(assessment) == {"a": "passed", "b": "unstamped"}
        assert not assessment.green


def test_a_missing_input_of_the_config_is_never_a_pass():
    config = {"subject": {"command": "bot", "inputs": ["rules.md"]}}
    for then, state in [({"rules.md": "Be kind"}, "stale"), ({}, "unstamped")]:
        files = history(report(trials(A, "p", context=(then, config))))
        assert states(assess([A], files, config)) == {"a": state}


def test_a_lost_input_does_not_excuse_another_fault():
    config = {"subject": {"command": "bot", "inputs": ["gone.md"]}}
    watched = A | {"gating": "watch", "min_pass": 2}
    [case] = assess([watched], batches(A, "p"), config).cases
    assert case.state == "unstamped"
    assert case.blocks


def test_a_renamed_case_keeps_its_results():
    for results, state in [("ppp", "passed"), ("ff", "failed"), ("p", "stale")]:
        assert states(assess([TWO_OF_THREE | {"id": "new"}], batches(A, results))) == {"new": state}


def test_a_gating_board_stands_in_the_verdict():
    board = {f"{layout.BOARDS}team/board.yaml": "gating: gate\nunknown: ["}
    assessment = assess([A], batches(A, "p") | board)
    assert not assessment.green
    with pytest.raises(EvalgitError, match="cannot verify board:team"):
        assessment.require_verifiable()
    assessment.boards = [BoardStanding("x", False, "error"), BoardStanding("y", True)]
    assessment.require_verifiable()
    assert assessment.green
    before = assessment.code_digest
    assessment.boards[1].digest = "changed"
    assert assessment.code_digest != before


def test_a_private_report_says_nothing_of_a_public_case():
    write_private([B], report(trials(A, "p") + trials(B, "p")))
    assessment = assess([A], private=True)
    assert states(assessment) == {"a": "never_run", "b": "passed"}
    assert assessment.code_digest == assess([A]).code_digest != assess([B]).code_digest
    assert states(assess([A])) == {"a": "never_run"}
    assert assess([A]).reports == Ledger(snapshot({})).concerning([digest(A)]) == {}


def test_a_private_overrule_leaves_a_public_failure():
    write_private([B], report(trials(B, "p"), [Overrule("a", digest(A), ["b0-0"], "A flake")]))
    assert states(assess([A], batches(A, "f p"), private=True))["a"] == "failed"


@pytest.mark.parametrize("letters", ["fp", "pf"])
def test_a_private_failure_blocks(letters):
    write_private([B], *(report(trials(B, letter, batch=letter)) for letter in letters))
    assessment = assess([A], batches(A, "p"), private=True)
    assert states(assessment) == {"a": "passed", "b": "failed"}
    assert not assessment.green


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"failed"', b'"passed"'),
        (b'"batch":"x"', b'"batch":"z"'),
        (b'"trial":"x0"', b'"trial":"old"'),
        (b'"evidence": true', b'"evidence": false'),
        (b'["old"]', b'["x0"]'),
        (b'"digest":"other"', b'"digest":"another"'),
        (b'"digest":"gone"', b'"digest":"another"'),
    ],
)
def test_an_edited_report_gives_no_verdict(old, new):
    [failed] = trials(A, "f")
    results = [failed, msgspec.structs.replace(failed, digest="other")]
    content = report(results, [Overrule("a", "gone", ["old"], "A flake")])
    repo = Objects()
    before = assess([A], history(content), repo=repo)
    unread = assess([B], history(content.replace(old, new)), repo=repo)
    for beside in (None, before, unread):
        with pytest.raises(EvalgitError, match="were edited"):
            assess([A], history(content.replace(old, new)), repo=repo, beside=beside)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"format": 3, "cases": []}', "upgrade evalgit"),
        (b'{"format": 3, "cases": {}}', "upgrade evalgit"),
        (b'{"format": 1}', "unreadable"),
        (b'{"cases": []}', "unreadable"),
        (b"<<<<<<< ours\n{}", "conflict markers"),
        (b"", "unreadable"),
        pytest.param(b'{"deep": ' + b"[" * 100_000, "unreadable", id="nested"),
    ],
)
def test_any_unreadable_report_stops_the_verdict(content, said):
    with pytest.raises(EvalgitError, match=said):
        assess([A], history(report(trials(A, "p")), content))


def test_a_report_past_the_limit_is_refused(monkeypatch):
    content = report([])
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", len(content) - 1)
    with pytest.raises(EvalgitError, match="over the limit"):
        parse_report("big.json", content)


@pytest.mark.parametrize("borrows", [False, True])
def test_earlier_work_never_hides_a_failure(borrows):
    repo, passed = Objects(), report(trials(A, "p"))
    before = assess([A], history(passed, report(trials(B, "f"))), repo=repo)
    for case, contents, state in [
        (A, [passed, report(trials(A, "f", "y"))], "failed"),
        (A, [report(trials(A, "f"))], "failed"),
        (A, [], "never_run"),
        (B, [passed, report(trials(B, "f")), report(trials(B, "p", "y"))], "failed"),
    ]:
        after = assess([case], history(*contents), repo=repo, beside=before if borrows else None)
        assert after.cases[0].state == state


def test_a_written_report_reads_back():
    fields = {"format": 1, "inputs": {"one": {"files": {}}, "two": {}}, "cases": trials(A, "pf")}
    assert json.loads(format_report(fields)) == json.loads(msgspec.json.encode(fields))


def test_the_stored_seal_is_pinned():
    [result] = trials(A, "p")
    results = [msgspec.structs.replace(result, digest="d")] * 2
    assert seal(True, [Overrule("a", "d", ["t", "u"], "")], results) == "dee319d5eb73c529"
