"""Each way into an admission gate, one at a time. `test_admission` has the wording and real git."""

import pytest

from evalgit.base.errors import TrialError
from evalgit.suite import case_gates
from tests.suite.loading import ASKS, entry
from tests.suite.test_admission import CANARY, FILE, JUDGED, SEARCH, STEPS, probe
from tests.support.memory import assess, stamped

RUBRIC = {"prompt": "p", "quality_rubric": {"a": "b"}}
TURNS = {"turns": [{"input": "q"}]}
OUTSIDE = (".", "..", "/etc/f", "../f", "~/f", "a\0b")
OWN = ("Eval/EvalHistory/a.json", "Eval/private/f", "Eval/cases/a.yaml")

REFUSED = {
    "schema": [
        *(ASKS | {"id": name} for name in ("-a", "a,b", "a" * 201)),
        ASKS | {"scenario": TURNS},
        {"scenario": TURNS | {"prompt": "p"}, "assertions": "x"},
        {"scenario": {"turns": [{"input": "q"}, {"input": " "}]}, "assertions": "x"},
        {"expected_trajectory": "Read"},
        probe(FILE) | {"subject": "s"},
        probe(FILE) | {"allowed_tools": "Read"},
        probe(FILE) | {"inputs": []},
        *(probe(FILE, file=path) for path in OUTSIDE + OWN),
        probe(CANARY, negative_command="a\0b"),
        *(
            ASKS | probe({key: "1"})
            for key in (
                *("grep", "expected_contains", "negative_command", "negative_expected_contains"),
                *("gold", "corpus"),
            )
        ),
        ASKS | probe({"k": 1}),
        probe(FILE, negative_command="c"),
        probe({"command": "c", "negative_expected_contains": "x"}),
        RUBRIC | {"evaluators": "goal_success"},
        JUDGED | {"evaluators": "keyword_match"},
        STEPS | {"evaluators": "keyword_match"},
        STEPS | {"evaluators": "trajectory_exact", "trajectory_match": "any_order"},
        JUDGED | {"eval_method": "programmatic"},
        ASKS | {"eval_method": "behavior"},
        probe(FILE) | {"eval_method": "behavior"},
    ],
    "teeth": [
        STEPS | {"expected_trajectory": "Read *.py"},
        STEPS | {"forbidden_trajectory": "Read *.py"},
        JUDGED | {"assertions": ["x", " "]},
        JUDGED | {"decision_rubric": " "},
        JUDGED | {"decision_rubric": {"a": " "}},
        RUBRIC | {"quality_rubric": {"a": " "}},
        probe({"file": "f", "expected_contains": " "}),
        probe(FILE, grep="^$"),
        probe(FILE, grep="[", expected_contains="x"),
        probe(CANARY, command=" "),
        probe(CANARY, negative_command=" "),
        probe(CANARY, negative_expected_contains=" "),
        probe(CANARY, expected_contains="FAIL"),
        probe(SEARCH, query=" ", corpus="f"),
        probe(SEARCH, gold=["g", " "]),
    ],
}
ADMITTED = [
    ASKS | {"id": "a" * 200},
    probe({"file": "f", "expected_contains": "x"}),
    probe(FILE, grep="x*", expected_contains="x"),
    probe({"command": "c", "negative_command": "d"}),
    probe(SEARCH, corpus="f", k=1) | ASKS,
    probe(FILE) | {"prompt": "p", "eval_method": "behavior"},
    STEPS | {"evaluators": "trajectory_capture", "eval_method": "behavior"},
    STEPS | {"evaluators": ["trajectory_capture", "trajectory_in_order"]},
    JUDGED | {"evaluators": "quality_score", "eval_method": "llm", "negative_example": "x"},
    RUBRIC | {"min_score": 1},
    ASKS | {"gating": "watch"},
]


@pytest.mark.parametrize(
    ("gate", "fields"), [(gate, fields) for gate in REFUSED for fields in REFUSED[gate]]
)
def test_a_case_with_one_fault_is_refused(gate, fields):
    assert [problem.gate for problem in entry(**fields).problems] == [gate]


@pytest.mark.parametrize("fields", ADMITTED)
def test_a_case_at_the_edge_is_admitted(fields):
    assert entry(**fields).problems == ()


def test_a_check_that_cannot_finish_refuses_the_case(monkeypatch):
    def give_up(*_):
        raise TrialError("the regex took too long")

    monkeypatch.setattr(case_gates, "may_be_private", give_up)
    assert [problem.message for problem in entry(**ASKS).problems] == ["the regex took too long"]


FILES = {"rules.md": "# R1\na\n# R2\nb\n", "more.md": "# R3\nc\n", "plain.md": "Text\n"}
BOT = {"command": "bot"}
LOST = BOT | {"inputs": ["gone.md"]}
NO_SYSTEM = {"provider": "openai", "model": "m", "system": "gone.md"}
GRADED = ASKS | {"assertions": ["Is polite"]}


def search(corpus, k):
    return probe({"query": "q", "gold": ["g"], "corpus": corpus, "k": k})


def gates(cases, config=None):
    named = [{"id": f"c{number}", **case} for number, case in enumerate(cases)]
    standings = assess(named, FILES, config).cases
    return [" ".join(problem.gate for problem in case.problems) for case in standings]


@pytest.mark.parametrize(
    ("case", "config", "expected"),
    [
        ({"prompt": "p"}, None, "non-vacuous"),
        (ASKS | {"min_pass": 2}, {"trials": 2, "min_pass": 1}, ""),
        (ASKS | {"min_pass": 3}, {"trials": 2}, "schema"),
        (ASKS | {"subject": "a"}, {"subjects": {"a": BOT}}, ""),
        (ASKS | {"subject": "b"}, {"subjects": {"a": BOT}}, "refs"),
        (ASKS | {"affected_by": ["rules.R1", "!more.md", "!gone.md"]}, None, ""),
        (ASKS | {"affected_by": ["rules.md", "gone.md"]}, None, "refs"),
        (ASKS | {"affected_by": ["rules.md", "rules.R3"]}, None, "refs"),
        (ASKS | {"affected_by": ["rules.md", "!*.md"]}, None, "refs"),
        (ASKS | {"inputs": ["*.md", "!more.md"]}, None, ""),
        (ASKS | {"inputs": ["rules.md", "gone.md"]}, None, "refs"),
        (ASKS | {"inputs": ["rules.md", "gone.md", "!more.md"]}, None, "refs"),
        (ASKS | {"inputs": ["!more.md"]}, None, "refs"),
        (ASKS | {"inputs": ["Eval/golden_set.yaml"]}, None, "refs"),
        (search(["rules.md", "gone.md"], 1), None, "refs"),
        (search(["rules.md", "more.md"], 2), None, ""),
        (search(["rules.md", "more.md"], 3), None, "teeth"),
        (search(["rules.md"], 3), None, "teeth"),
        (ASKS, {"subject": LOST}, "inputs"),
        (ASKS, {"subject": NO_SYSTEM}, "inputs"),
        (ASKS, {"subject": NO_SYSTEM | {"system": "rules.md", "inputs": ["gone.md"]}}, "inputs"),
        (ASKS | {"inputs": ["rules.md"]}, {"subject": LOST}, ""),
        (ASKS | {"inputs": ["rules.md"]}, {"subject": NO_SYSTEM}, "inputs"),
        (probe({"file": "f", "grep": "x"}), {"subject": LOST, "judge": LOST}, ""),
        (GRADED, {"judge": LOST}, "inputs"),
        (GRADED, {"judge": NO_SYSTEM}, "inputs"),
    ],
)
def test_a_gate_that_needs_the_tree_or_the_config(case, config, expected):
    assert gates([case], config) == [expected]


def test_a_case_is_not_admitted_on_the_files_of_its_neighbour():
    cases = [search(["*.md"], 2), search(["rules.md"], 2), ASKS | {"inputs": ["gone.md"]}]
    assert gates(cases) == ["", "teeth", "refs"]


@pytest.mark.parametrize(
    "own", [{"subject": "a"}, {"affected_by": ["rules.md"]}, {"inputs": ["rules.md"]}]
)
def test_a_duplicate_has_the_same_subject_and_files(own):
    found = gates([ASKS, ASKS | own, ASKS | own, ASKS], {"subjects": {"a": BOT}})
    assert found == ["", "", "duplicate", "duplicate"]


@pytest.mark.parametrize(
    "weaker", [{"tier": "draft"}, {"tier": "archived"}, {"validated_by_4gate": ""}]
)
def test_of_two_that_are_the_same_the_one_that_protects_more_is_kept(weaker):
    assessment = assess([{"id": "first"} | ASKS | weaker, stamped({"id": "kept"} | ASKS)])
    assert assessment.admission.problems(assessment.suite.entries["kept"]) == []


def test_cases_that_differ_in_one_thing_are_no_duplicates():
    owns = [{key: [name]} for key in ("affected_by", "inputs") for name in ("rules.md", "more.md")]
    owns += [{"subject": "a"}, {"subject": "b"}, {"subject": "b", "prompt": "Other?"}]
    assert set(gates([ASKS | own for own in owns], {"subjects": {"a": BOT, "b": BOT}})) == {""}


def test_an_archived_case_may_name_files_that_are_gone():
    assessment = assess([{"id": "old", "tier": "archived", "affected_by": ["gone.md"]} | ASKS])
    assert assessment.admission.problems(assessment.suite.entries["old"]) == []
