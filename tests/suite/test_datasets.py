"""Reading a dataset, and filling its case."""

from fractions import Fraction
from math import ceil

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.suite.config import Privacy
from evalgit.suite.datasets import file_table
from evalgit.suite.parsing import entry_of
from evalgit.suite.rows import may_miss, rows_of
from evalgit.suite.schema import Case

CASE = {"id": "set", "prompt": "Say {{text}}", "expected_response_contains": ["{{label}}"]}
CLEAN = "text,label\nhello there,greeting\n007,3.10\n"


def table(text, name="d.csv", **fields):
    case = msgspec.convert(CASE | {"dataset": name} | fields, Case)
    return file_table(case, name, text.encode(), Privacy())


def inline(rows, **fields):
    return entry_of(msgspec.convert(CASE | {"rows": rows} | fields, Case), "f", 1, Privacy())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("d.CSV", 'sep=;\nIntents\n\n"Text";LABEL;notes\n007;3.10\n;;\nhello there;greeting;x'),
        ("d.tsv", CLEAN.replace(",", " \t ")),
        ("d.jsonl", '{"text":"hello there","label":"greeting"}\n\n{"label":3.10,"text":"007"}'),
    ],
)
def test_a_file_as_people_save_it_has_the_same_rows(name, text):
    found = table(text, name)
    assert not found.problems
    assert {row.case.id: row for row in found.rows} == {r.case.id: r for r in table(CLEAN).rows}
    assert ["3.10"] in [row.case.expected_response_contains for row in found.rows]


def test_inline_rows_are_those_of_a_file():
    entry = inline([{"text": "hello there", "label": "greeting"}, {"text": "007", "label": "3.10"}])
    assert entry.rows == table(CLEAN).rows
    assert not entry.problems


def test_a_cell_is_never_a_template_nor_part_of_a_regex():
    patterns = ["^{{label}}$", "{{shape}}"]
    cells = {"text": r"{{label}} \1", "label": "c++", "shape": r"\d+"}
    [row] = rows_of(inline([cells], expected_response_matches=patterns))
    assert row.case.prompt == r"Say {{label}} \1"
    assert row.case.expected_response_matches == [r"^c\+\+$", r"\d+"]


def test_a_list_fills_a_list_and_nothing_else():
    [row] = rows_of(inline([{"text": "a", "label": ["b", "c"]}]))
    assert row.case.expected_response_contains == ["b", "c"]
    [problem] = inline([{"text": ["a"], "label": "b"}]).problems
    assert problem.message.startswith("row 1: `text` holds a list")


@pytest.mark.parametrize(
    ("name", "text", "gate", "said"),
    [
        ("d.csv", "text,lable\na,b\n", "schema", "d.csv: no header row; name the columns `label`"),
        ("d.jsonl", '{"text":"a","lable":"b"}', "schema", "d.jsonl:1: there is no column `label`"),
        ("d.jsonl", "\n[1]", "schema", "d.jsonl:2: a row must be an object"),
        ("d.csv", "text,label\na,b\nc, \n", "teeth", "d.csv:3: `label` is empty"),
        ("d.csv", "text,label\na\n", "teeth", "d.csv:2: `label` is empty"),
        ("d.csv", "text,label,n\na b,c,1\na  b ,c,2", "duplicate", "d.csv:3: it asks the same as"),
        ("d.csv", "text,label,by\na,b,ann@shop.com\n", "privacy", "d.csv:2: a cell holds an email"),
        ("d.csv", "text,label\n", "non-vacuous", "d.csv has no rows"),
        ("d.csv", 'text,label\n"a,b\n', "schema", "d.csv:2: a double quote"),
    ],
)
def test_a_fault_names_the_file_and_the_row(name, text, gate, said):
    [problem] = table(text, name).problems
    assert (problem.gate, problem.message[: len(said)]) == (gate, said)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"prompt": "Hello"}, "every row would ask the same"),
        ({"setup": "echo {{text}}"}, "`setup` takes no cell"),
        ({"expected_response_matches": ["{{text}}"]}, "matches any answer"),
        ({"redline": True, "min_pass_rate": 0.9}, "every row of a red line must pass"),
        ({"dataset": "Eval/d.csv"}, "give only one of"),
        ({"rows": None, "min_pass_rate": 0.9}, "`min_pass_rate` needs"),
    ],
)
def test_a_case_that_does_not_suit_its_rows_is_refused(fields, said):
    [problem] = inline(**{"rows": [{"text": ".*", "label": "b"}]} | fields).problems
    assert said in problem.message


def test_json_checks_take_cells_as_values():
    line = r'{"text":"a","label":"say \"hi\"","n":5,"all":{"n":5}}'
    [whole] = table(line, "d.jsonl", expected_json="{{all}}").rows
    assert whole.case.expected_json == {"n": 5}
    [parts] = table(line, "d.jsonl", expected_json='{"n": {{n}}, "s": "{{label}}"}').rows
    assert msgspec.json.decode(parts.case.expected_json) == {"n": 5, "s": 'say "hi"'}


def test_json_as_text_is_admitted_row_by_row():
    rows = [{"text": "a", "label": "5"}, {"text": "b", "label": "five"}]
    [problem] = inline(rows, expected_json='{"n": {{label}}}').problems
    assert problem.message.startswith("row 2: ")


def test_only_a_custom_check_gets_the_other_columns():
    text = "text,label,Note\na,b,{{text}}\n"
    assert table(text).rows == table("text,label\na,b\n").rows
    [row] = table(text, check=[{"python": "checks:ok"}], vars={"k": 1}).rows
    assert row.case.vars == {"k": 1, "text": "a", "label": "b", "Note": "{{text}}"}


@given(st.integers(1, 100_000), st.integers(1, 1000))
def test_the_rate_is_exact(total, per_mille):
    assert total - may_miss(total, per_mille / 1000) == ceil(Fraction(per_mille, 1000) * total)
