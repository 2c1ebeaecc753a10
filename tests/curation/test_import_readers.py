import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.base.errors import EvalgitError
from evalgit.checks.keywords import check_keywords
from evalgit.checks.notes import Failure
from evalgit.curation.importing.candidate import Candidate
from evalgit.curation.importing.formats import read_candidates
from evalgit.curation.importing.promptfoo_checks import carry
from evalgit.evidence.answers import Answer
from evalgit.suite.case_gates import case_problems
from evalgit.suite.schema import Case
from evalgit.yamlio.typing_rules import build
from tests.support.submissions import submitted

CLEAN = 'prompt,expected\n"Où, déjà?\nDis",Zürich\n首都は?,東京\n'


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [found.case(found.identifier()) for found in read_candidates(str(path))]

    return read


def passes(case, response):
    try:
        check_keywords(submitted(build(case, Case), Answer(response=response)))
    except Failure:
        return False
    return True


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Questions;\n;\n QUESTION ;Expected Answer\nOù, déjà?\0;Zürich\n;\n首都は?;東京".replace(
            "Où, déjà?\0", '"Où, déjà?\nDis"'
        ),
        'sep=|\ninput|answer\n"Où, déjà?\nDis"|Zürich\n首都は?|東京\n',
        'Answer\tInput\t\nZürich\t"Où, déjà?\nDis"\t\n\n東京\t首都は?\t\n',
    ],
)
def test_a_saved_spreadsheet_reads_as_the_clean_one(read, variant):
    clean = read("a.csv", CLEAN)
    assert [(case["prompt"], case["expected_response_contains"]) for case in clean] == [
        ("Où, déjà?\nDis", ["Zürich"]),
        ("首都は?", ["東京"]),
    ]
    assert read("b.csv", variant) == clean


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.csv", "prompt,expected\né,x".encode("latin-1"), "a.csv:2: this is not UTF-8"),
        ("a.csv", "prompt,expected\nHi, you,x\n", "a.csv:2: this row has 3 cells"),
        ("a.csv", 'prompt,expected\n"Hi,x\nBye,y\n', "a.csv:2: a double quote"),
        ("a.csv", "Hi,x\n", "no header row"),
        ("a.csv", "prompt,question\na,b\n", "could be the prompt"),
        ("a.csv", "prompt,expected\n", "no cases"),
        ("a.jsonl", '{"prompt": "a"}\n{oops\n', "a.jsonl:2: not valid JSON"),
        ("a.jsonl", '{"prompt": "a", "prompt": "b"}', "is repeated"),
        ("a.json", "[" * 5000 + "]" * 5000, "nested deeper"),
        ("a.yaml", "tests: file://gone.csv", "gone.csv: there is no such file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(read, name, content, cause):
    with pytest.raises(EvalgitError, match=cause):
        read(name, content)


def test_a_short_answer_must_stand_alone(read):
    four, no = read("a.jsonl", '{"input": "2+2", "ideal": 4}\n{"input": "Ok?", "ideal": "No"}')
    assert [passes(four, text) for text in ("It is 4.", "14", "4.5")] == [True, False, False]
    assert [passes(no, text) for text in ("no, sorry", "I know")] == [True, False]


@pytest.mark.parametrize(
    ("label", "right", "wrong"),
    [
        ("valid", ["Valid.", "_valid_", "No, **valid**"], ["invalid", "validation", "isn't valid"]),
        ("spam", ["SPAM"], ["not_spam", "not spam", "non-spam", "**not** a spam", "spam-free"]),
        ("ham", ["ham"], ["not ham", "non-ham"]),
        ("not_spam", ["not_spam"], ["spam"]),
        ("not spam", ["It is **not** spam"], ["spam"]),
    ],
)
def test_a_label_is_whole_and_not_negated(read, label, right, wrong):
    [case] = read("a.csv", f"prompt,expected\nWhich?,{label}\n")
    assert case_problems(build(case, Case), None) == ()
    assert [text for text in right + wrong if passes(case, text)] == right


def test_ids_are_those_of_earlier_imports(read):
    [label] = read("a.csv", "prompt,expected\nWhich?,spam\n")
    test = "{assert: [{type: icontains, value: valid}]}"
    [substring] = read("promptfooconfig.yaml", f"prompts: [Which]\ntests: [{test}]")
    assert (label["id"], substring["id"]) == ("which-a5d277d70b03", "which-71146681d84c")
    assert passes(substring, "INVALID")


words = st.text("aAb.()$", min_size=1, max_size=3)


@given(
    negated=st.booleans(),
    any_case=st.booleans(),
    form=st.sampled_from(["", "-all", "-any"]),
    values=st.lists(words, min_size=1, max_size=3),
    response=st.text("aAb.()$\n", max_size=10).map("x{}x".format),
)
def test_every_contains_form_keeps_its_meaning(negated, any_case, form, values, response):
    candidate = Candidate("here")
    kind = f"{'not-' * negated}{'i' * any_case}contains{form}"
    carry(candidate, {"type": kind, "value": values if form else values[0]})
    fold = str.lower if any_case else str
    found = [fold(value) in fold(response) for value in (values if form else values[:1])]
    wanted = (any(found) if form == "-any" else all(found)) != negated
    assert passes(candidate.case("id"), response) == wanted
    assert not candidate.lost


@pytest.mark.parametrize("text", ["f(x)", "C:\\tmp", "A.I."])
def test_a_banned_text_is_admitted_and_caught(text):
    candidate = Candidate("here")
    carry(candidate, {"type": "not-contains", "value": text})
    case = candidate.case("id") | {"prompt": "Hi"}
    assert case_problems(build(case, Case), None) == ()
    assert [passes(case, answer) for answer in ("Fine", f"So\n{text}!")] == [True, False]


def test_promptfoo_files_defaults_and_losses(read, tmp_path):
    (tmp_path / "ask.txt").write_text("Capital of {{ land }}?\n")
    (tmp_path / "more.csv").write_text("land,__expected1,__expected2\nPeru,Lima,grade: Is kind\n")
    exact, partial, row = read(
        "promptfooconfig.yaml",
        """
prompts: [file://ask.txt]
defaultTest: {assert: [{type: not-contains, value: As an A.I.}]}
tests:
  - vars: {land: France}
    assert: [{type: icontains, value: "{{land}}"}, {type: regex, value: '\\d+'}]
  - vars: {land: Chad}
    threshold: 0.5
    assert: [{type: rouge-n, value: a short one}]
  - file://more.csv
""",
    )
    assert (exact["prompt"], exact.get("tier")) == ("Capital of France?", None)
    assert case_problems(build(exact, Case), None) == ()
    answers = ("france 1, as an a.i.", "France 1. As an A.I.", "France ١")
    assert [passes(exact, answer) for answer in answers] == [True, False, False]
    assert partial["tier"] == "draft"
    assert "a short one" in partial["notes"]
    assert "`threshold`: 0.5" in partial["notes"]
    assert [passes(row, answer) for answer in ("Lima", "Lima!")] == [True, False]
    assert row["assertions"] == ["Is kind"]


def test_a_skills_evals(read):
    evals = [
        {"id": 1, "prompt": "Sum it", "expected_output": "A sum", "expectations": ["Says 3"]},
        {"id": 2, "prompt": "Fill it", "expected_output": "A form", "files": ["in.pdf"]},
    ]
    first, second = read("evals.json", json.dumps({"skill_name": "pdf", "evals": evals}))
    assert (first["assertions"], first["tags"], first.get("tier")) == (["Says 3"], ["pdf"], None)
    assert second["tier"] == "draft"
    assert "in.pdf" in second["notes"]
