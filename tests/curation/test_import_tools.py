"""Files of other eval tools. The verdicts here are those that the tools themselves give."""

import json
import shlex
import shutil
import subprocess
from importlib.resources import files

import openpyxl
import pytest
import yaml

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.formats import read_candidates
from evalgit.curation.importing.nunjucks import Unrendered, render
from evalgit.suite.case_gates import case_problems
from evalgit.suite.schema import Case
from evalgit.yamlio.typing_rules import build
from evalgit.yamlio.writing import as_text

NODE = shutil.which("node")  # A test's own PATH has none.


@pytest.fixture
def read(tmp_path):
    def read(name, data=None):
        path = tmp_path / name
        if data is not None:
            path.write_text(data if isinstance(data, str) else json.dumps(data))
        return [each.case(each.identifier()) for each in read_candidates(str(path), str(tmp_path))]

    return read


def config(*assertions, **test):
    test = {"vars": {"q": "Hi", "n": 3}, "assert": list(assertions)} | test
    return {"prompts": ["{{q}} {{n}}"], "tests": [test]}


def is_exact(case):
    typed = {key: case[key] for key in ("expected_json_schema",) if key in case}
    return "tier" not in case and not case_problems(build(as_text(case) | typed, Case), None)


def exit_code(case, folder, response, trajectory=None):
    runners = f"{files('evalgit.curation.importing.runners').joinpath('')}/"
    command = case["check"][0]["command"].replace("Eval/checks/", runners)
    if command.startswith("node "):
        command = shlex.quote(NODE or pytest.skip("needs node")) + command.removeprefix("node")
    given = {"prompt": case["prompt"], "response": response, "vars": case.get("vars", {})}
    given = json.dumps(given | {"trajectory": trajectory}).encode()
    return subprocess.run(command, shell=True, cwd=folder, input=given, check=False).returncode


@pytest.mark.parametrize(
    ("assertion", "right", "wrong"),
    [
        ({"type": "javascript", "value": "output.length === context.vars.n"}, "abc", "ab"),
        ({"type": "javascript", "value": "JSON.parse(output).a", "threshold": 2}, '{"a":2}', "no"),
        ({"type": "python", "value": "len(output) / 4", "threshold": 0.5}, "ab", "a"),
        ({"type": "python", "value": "file://a.py"}, "abc", "ab"),
        ({"type": "not-equals", "value": "A", "transform": "output.toUpperCase()"}, "b", "a"),
    ],
)
def test_code_runs_only_with_its_case(read, tmp_path, assertion, right, wrong):
    (tmp_path / "a.py").write_text(
        "open('ran', 'w').close()\n"
        "def get_assert(output, context):\n"
        "    return {'pass': len(output) == context['vars']['n']}\n"
    )
    (case,) = read("p.json", config(assertion))
    assert is_exact(case)
    assert not (tmp_path / "ran").exists()
    assert [exit_code(case, tmp_path, answer) for answer in (right, wrong)] == [0, 1]


def test_code_that_cannot_be_loaded_is_an_error(read, tmp_path):
    for kind in ("python", "javascript"):
        (case,) = read("p.json", config({"type": kind, "value": "output ===== )"}))
        assert exit_code(case, tmp_path, "a") == 2


def test_tool_calls_are_checked_against_the_providers_tools(read, tmp_path):
    schema = {"properties": {"city": {"type": "string"}}, "required": ["city"]}
    tools = [{"type": "function", "function": {"name": "weather", "parameters": schema}}]
    data = config({"type": "is-valid-openai-tools-call"})
    (case,) = read("p.json", data | {"providers": [{"id": "openai:m", "config": {"tools": tools}}]})
    calls = ([{"tool": "weather", "input": {"city": city}}] for city in ("Oslo", 1))
    assert [exit_code(case, tmp_path, "", each) for each in (*calls, [])] == [0, 1, 1]


def test_chat_prompts_budgets_and_graded_checks(read):
    data = config(
        {"type": "latency", "threshold": 1500},
        {"type": "cost", "threshold": 0.01},
        {"type": "similar", "value": "{{q}}"},
        {"type": "factuality", "value": "It is 3"},
        vars={"q": 'Say "hi"'},
    )
    chat = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "{{q}}"}]
    (case,) = read("p.json", data | {"prompts": [json.dumps(chat)]})
    assert is_exact(case)
    assert (case["prompt"], case["scenario"]) == ('Say "hi"', {"messages": chat[:1]})
    assert case["budget"] == {"seconds": 1.5, "cost_usd": 0.01}
    assert case["similar"] == {"to": 'Say "hi"', "min": 0.75}
    assert case["assertions"][0].endswith("It is 3")


def test_variable_files_quoted_lists_and_what_is_unused(read, tmp_path):
    for name, text in {
        "vars/a_1.yaml": "q: Price",
        "vars/a_2.yaml": "spare: kept",
        "tests/a.yaml": """
- vars: ../vars/a_*.yaml
  options: {provider: {id: "openai:grader", config: {apiKey: hush}}}
  assert: [{type: contains-any, value: '"1,000",thousand'}]""",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (case,) = read("p.json", {"prompts": ["{{q}}?"], "tests": "file://tests/a.yaml"})
    assert is_exact(case)
    assert (case["prompt"], case["expected_response_matches"]) == ("Price?", ["1,000|thousand"])
    assert [word in case["notes"] for word in ("kept", "grader", "hush")] == [True, True, False]


def test_templates_are_filled_only_where_nunjucks_agrees():
    values = {"a": [1, True], "empty": [], "o": {"items": "x"}}
    template = "{{a}} {{a.length}} {{o.items | upper}}{% if empty %}!{% endif %}{{gone}}\n"
    assert render(template, values)[0] == "1,true 2 X!\n"
    for unlike in ("{{ a.pop() }}", "{{ a.__class__ }}", "{{ 9 ** 9 }}", "{{ env.KEY }}", "{{o}}"):
        with pytest.raises(Unrendered):
            render(unlike, values)


def test_a_bare_list_of_evals_with_assertions_as_mappings(read):
    claims = [{"id": "a", "text": "Says 3"}, {"name": "brief", "description": "Is brief"}]
    (case,) = read("evals.json", [{"prompt": "Sum", "expected_output": "3", "assertions": claims}])
    assert is_exact(case)
    assert case["assertions"] == ["Says 3", "Is brief"]


def test_a_workbook_reads_as_its_csv_and_an_extra_column_is_a_note(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Question", "Expected", "Owner"], ["Où?", 3.1, "support"]):
        book.active.append(row)
    book.active["B2"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    (case,) = read("a.xlsx")
    assert [case] == read("a.csv", "Question,Expected,Owner\nOù?,3.10,support\n")
    assert is_exact(case)
    assert "support" in case["notes"]
    book.active["B2"] = "=1+1"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(EvalgitError, match="B2 has no saved value"):
        read("a.xlsx")
    with pytest.raises(EvalgitError, match="as a workbook"):
        read("b.xlsx", "text")


def test_a_pydantic_evals_dataset(read):
    own = [{"Contains": {"value": "a.b", "case_sensitive": False}}, {"LLMJudge": "Is kind"}]
    cases = [
        {"name": "one", "inputs": "Hi", "expected_output": {"n": 1}},
        {"inputs": {"question": "Ho"}, "evaluators": own},
        {"inputs": "Hu", "evaluators": ["Mine"]},
    ]
    shared = ["EqualsExpected", {"MaxDuration": 2}]
    one, two, three = read("d.yaml", yaml.safe_dump({"cases": cases, "evaluators": shared}))
    assert [is_exact(case) for case in (one, two, three)] == [True, True, False]
    assert (one["expected_json_schema"]["const"], one["budget"]) == ({"n": 1}, {"seconds": 2})
    assert (two["expected_response_matches"], two["assertions"]) == ([r"(?i)a\.b"], ["Is kind"])
    assert "Mine" in three["notes"]


def test_an_adk_evalset(read, tmp_path):
    turn = {
        "userContent": {"parts": [{"text": "Roll", "functionCall": None}]},
        "finalResponse": {"parts": [{"text": "A 4"}]},
        "intermediateData": {"toolUses": [{"name": "roll", "args": {"dieSides": 6}}]},
    }
    data = {"evalSetId": "s", "evalCases": [{"evalId": "die", "conversation": [turn]}]}
    assert "response_match_score" in read("a.evalset.json", data)[0]["notes"]
    (tmp_path / "test_config.json").write_text('{"criteria": {"tool_trajectory_avg_score": 1.0}}')
    (case,) = read("a.evalset.json")
    assert is_exact(case)
    assert case["expected_trajectory"] == [{"tool": "roll", "args": {"dieSides": 6}}]
    calls = ([{"tool": "roll", "input": {"dieSides": 6} | more}] for more in ({}, {"x": 1}))
    assert [exit_code(case, tmp_path, "", each) for each in calls] == [0, 1]


def test_deepeval_goldens(read):
    golden = {"input": "Hi", "actual_output": "Old", "expected_output": "Hello", "context": None}
    (case,) = read("g.json", [golden | {"expected_tools": [{"name": "greet"}]}])
    assert is_exact(case)
    assert (case["expected_trajectory"], case["assertions"][0][-5:]) == (["greet"], "Hello")
    assert "Old" in case["notes"]


@pytest.mark.slow
def test_many_rows_become_one_dataset_that_runs_and_is_known_again(shop):
    def imported(count):
        tests = [{"vars": {"q": f"Is {n} {{odd}}?", "n": str(n)}} for n in range(count)]
        check = {"type": "python", "value": "context['vars']['n'] != '7'"}
        data = {"prompts": ["{{q}}"], "providers": ["openai:chat:m"], "tests": tests}
        shop.write("p.json", json.dumps(data | {"defaultTest": {"assert": [check]}}))
        return shop.evalgit("case", "import", "p.json", "--public", "--json").json

    first = imported(20)
    (name,) = {case["id"] for case in first["cases"]}
    assert first["subject"] == {"provider": "openai", "model": "m"}
    assert first["written"] == ["Eval/checks/promptfoo_assert.py"]
    assert "Is 7 {odd}?" in shop.evalgit("run", name, code=1).out
    assert [case["state"] for case in imported(21)["cases"]] == ["present"] * 20 + ["added"]
