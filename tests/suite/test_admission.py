import pytest

from tests.suite.loading import ASKS, entry, refusals

CANARY = {"command": "check", "expected_contains": "OK", "negative_command": "check --broken"}
SEARCH = {"query": "q", "gold": "g"}
FILE = {"file": "f", "grep": "x"}
JUDGED = {"prompt": "p", "assertions": "Is polite"}
STEPS = {"prompt": "p", "expected_trajectory": ["Read"]}
FORBIDS = {"prompt": "p", "forbidden_trajectory": ["Bash"]}


def probe(base, **changes):
    return {"verification": base | changes}


# The gate, words of its message, a case that it admits, and the change that it refuses.
GATES = [
    ("schema", "an id", ASKS, {"id": "two words"}),
    ("schema", "only one of", ASKS, {"scenario": {"prompt": "q"}}),
    ("schema", "prompt is empty", ASKS, {"prompt": " "}),
    ("schema", "no `prompt`", probe(FILE), {"expected_response_contains": "x"}),
    ("schema", "nothing to read", {"assertions": "x", "affected_by": "f"}, {"affected_by": []}),
    ("schema", "need a `prompt`", probe(FILE), {"inputs": "f"}),
    ("schema", "needs `expected_trajectory`", FORBIDS, {"trajectory_match": "exact"}),
    ("schema", "`negative_example` needs", FORBIDS, {"negative_example": "x"}),
    ("schema", "`min_score` needs", JUDGED, {"min_score": 0.5}),
    ("schema", "needs `file`", probe(CANARY), probe(CANARY, grep="x")),
    ("schema", "needs `gold`", probe(SEARCH), probe(SEARCH, gold=[])),
    ("schema", "answers once", probe(SEARCH), {"prompt": "p"}),
    ("schema", "inside the repository", probe(FILE), probe(FILE, file="a/../../f")),
    ("schema", "a case file", probe(FILE), probe(FILE, file="./Eval/golden_set.yaml")),
    ("schema", "NUL", probe(CANARY), probe(CANARY, command="a\0b")),
    ("schema", "fields call for", ASKS, {"evaluators": ["keyword_match", "goal_success"]}),
    ("schema", "fields call for", ASKS | {"evaluators": "keyword_match"}, STEPS),
    ("schema", "does not fit", ASKS | {"eval_method": "programmatic"}, {"eval_method": "llm"}),
    ("non-vacuous", "checks nothing", ASKS, {"expected_response_contains": []}),
    ("non-vacuous", "checks nothing", {"prompt": "p", "tier": "archived"}, {"tier": "draft"}),
    ("teeth", "empty keyword", ASKS, {"expected_response_contains": ["hi", "\u200b "]}),
    ("teeth", "empty keyword", ASKS, {"expected_response_excludes": ""}),
    *(
        (
            "teeth",
            words,
            ASKS | {"expected_response_matches": [r"\d+ days", "^(?!.*sorry)", r"\A(?!.*\d{16})"]},
            {"expected_response_matches": pattern},
        )
        for pattern, words in [
            (".*", "any answer"),
            ("yes|", "any answer"),
            (r"\w", "any answer"),
            ("(", "not a valid regex"),
        ]
    ),
    (
        "teeth",
        "no wildcard",
        FORBIDS | {"forbidden_trajectory": 'Bash rm "*"'},
        {"forbidden_trajectory": "Read *.env"},
    ),
    ("teeth", "at least one step", STEPS, {"expected_trajectory": []}),
    ("teeth", "a tool's name", FORBIDS, {"forbidden_trajectory": "Bash(git push)"}),
    ("teeth", "a tool's name", FORBIDS, {"forbidden_trajectory": "Write, Edit"}),
    ("teeth", "a tool's name", FORBIDS, {"forbidden_trajectory": ""}),
    ("teeth", "is empty", JUDGED, {"assertions": [" "]}),
    ("teeth", "is empty", JUDGED, {"negative_example": ""}),
    ("teeth", "any answer", {"prompt": "p", "quality_rubric": {"a": "b"}}, {"min_score": 0}),
    ("teeth", "empty file", probe(FILE), probe(FILE, grep="x*")),
    ("teeth", "empty file", probe(FILE), probe({"file": "f"})),
    ("teeth", "not a valid regex", probe(FILE), probe(FILE, grep="[")),
    (
        "teeth",
        "needs a `negative_command`",
        probe({"command": "c"}) | {"evaluators": "runtime_health"},
        {"evaluators": "canary_pass"},
    ),
    ("teeth", "the same as", probe(CANARY), probe(CANARY, negative_command=" check")),
    ("teeth", "is empty", probe(CANARY), probe(CANARY, expected_contains="")),
    ("teeth", "distinct", probe(CANARY), probe(CANARY, negative_expected_contains="NOT OK")),
    ("teeth", "cannot be empty", probe(SEARCH), probe(SEARCH, gold="")),
    ("red line", "watch", ASKS | {"redline": True}, {"gating": "watch"}),
    ("privacy", "`notes` holds an email", ASKS | {"tier": "archived"}, {"notes": "a@example.com"}),
]


@pytest.mark.parametrize(("gate", "words", "good", "change"), GATES)
def test_a_gate_on_the_case_alone(gate, words, good, change):
    assert entry(**good).problems == ()
    [problem] = entry(**good | change).problems
    assert problem.gate == gate
    assert words in problem.message


def admit(project, **cases):
    """Each case asks something of its own, so that none is a duplicate."""
    project.cases(
        *({"id": name, **ASKS, "prompt": name, **fields} for name, fields in cases.items())
    )
    return refusals(project)


def test_exact_duplicates_are_refused_and_the_live_one_is_kept(project):
    same = {"prompt": "same"}
    found = admit(
        project,
        draft=same | {"tier": "draft"},
        live=same,
        old=same | {"tier": "archived"},
        other={},
    )
    assert list(found) == ["draft"]
    assert "duplicate: it asks and checks the same as `live`" in found["draft"]


def test_gates_that_need_the_config(project):
    project.write(
        "Eval/config.yaml",
        "trials: 3\nsubjects: {bot: {command: x}, lost: {command: x, inputs: gone.md}}",
    )
    found = admit(
        project,
        good={"min_pass": 3, "subject": "bot"},
        many={"min_pass": 4},
        typo={"subject": "bott"},
        lost={"subject": "lost"},
    )
    assert found.keys() == {"many", "typo", "lost"}
    assert "above its 3 trials" in found["many"]
    assert "Did you mean `bot`" in found["typo"]
    assert "Eval/config.yaml names `gone.md`" in found["lost"]


def test_k_is_below_the_corpus_size(project):
    project.write("doc.md", "# A\na\n# B\nb\n# C\nc\n")
    found = admit(project, **{f"k{k}": probe(SEARCH, corpus="doc.md", k=k) for k in (2, 3)})
    assert list(found) == ["k3"]
    assert "only 3 sections" in found["k3"]


STEERING = """\
# Rules
## R1: Refunds
- **R2** Be brief.
- R30. Be kind.
- R4.1 Cite.

R5 is only mentioned here.
```
- R6 is an example
```
## Tone of voice
"""
RESOLVED = [
    "STEERING.md",
    "*.md",
    "docs/",
    "STEERING.R1",
    "STEERING.md.R2",
    "STEERING.md#R30",
    "STEERING.R4.1",
    "STEERING.tone-of-voice",
    "docs/more.R9",
]
UNRESOLVED = {
    **{f"STEERING.R{n}": f"no section or list item labelled R{n}" for n in (3, 4, 5, 6, 10)},
    "STEERNG.md": "Did you mean `STEERING.md`",
    "ignored.txt": "git ignores",
    "Eval/golden_set.yaml": "evalgit's own files",
    "!STEERING.md": "excludes all",
    **dict.fromkeys(["", "[", "../outside.md", "a\0b", "STEERING.md#", "#"], "`affected_by` names"),
}


def test_refs(project):
    project.write("STEERING.md", STEERING)
    project.write("docs/more.md", b"\xef\xbb\xbf# R9\r\ntext\r\n")
    project.write(".gitignore", "ignored.txt\n")
    project.write("ignored.txt", "x")
    refs = {f"c{number}": ref for number, ref in enumerate([*RESOLVED, *UNRESOLVED])}
    found = admit(project, **{name: {"affected_by": ref} for name, ref in refs.items()})
    assert [refs[name] for name in found] == list(UNRESOLVED)
    for name, message in found.items():
        assert message.startswith("refs: ")
        assert UNRESOLVED[refs[name]] in message
