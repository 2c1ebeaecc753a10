"""Custom checks, schema files and embedders, through real runs."""

import json

import pytest

from evalgit.suite.config import Privacy
from evalgit.suite.parsing import parse_case_file
from tests.checks.test_runs import assert_run
from tests.support import model_apis
from tests.support.model_apis import ModelServer, Reply, config

BOT = """import os
def answer(prompt):
    open(os.path.expanduser("~/calls"), "a").write("call\\n")
    return prompt
"""
CHECKS = """import os
def brief(trial):
    return {"pass": len(trial["response"]) <= trial["vars"]["most"], "reason": "hush"}
async def later(trial): return trial["prompt"] == "p"
def score(trial): return 1
def broken(trial): return trial["nothing"]
"""


def with_bot(project, **more):
    project.write("bot.py", BOT)
    project.write("Eval/config.yaml", config(subject={"python": "bot:answer"}, **more))


def calls(project):
    return len(project.machine.calls())


@pytest.mark.slow
def test_what_a_check_may_say(project):
    def row(status, words="", most=1, **check):
        return {"prompt": "p", "check": check, "vars": {"most": most}}, status, words

    with_bot(project)
    project.write("Eval/checks.py", CHECKS)
    assert_run(
        project,
        passes=row("passed", python="Eval.checks:brief"),
        fails=row("failed", "Eval.checks:brief", 0, python="Eval.checks:brief"),
        awaited=row("passed", python="Eval.checks:later"),
        number=row("error", "a bool", python="Eval.checks:score"),
        raises=row("error", python="Eval.checks:broken"),
        absent=row("error", "cannot load", python="Eval.checks:absent"),
        zero=row("passed", command="""grep -q '"most":1'"""),
        one=row("failed", command="grep -q nothing"),
        crash=row("error", command="python3 -c 'import json; json.nothing'"),
        two=row("error", command="grep -q x nowhere"),
        quick=({"prompt": "p", "budget": {"seconds": 60}}, "passed", ""),
        slow=({"prompt": "p", "budget": {"seconds": 0.000001}}, "failed", "seconds"),
    )
    assert "hush" not in project.reports()[0].read_text()


@pytest.mark.slow
def test_a_check_is_bound_and_reviewed_and_its_edit_needs_no_answer(project):
    with_bot(project)
    project.write("mine.py", "def fits(trial):\n    return trial['response'] == 'other'\n")
    project.cases({"id": "a", "prompt": "p", "check": {"python": "mine:fits"}})
    project.record(code=1)
    base = project.head()
    project.replace("mine.py", "other", "p")
    assert project.states() == {"a": "stale"}
    project.record()
    assert calls(project) == 1
    found = project.evalgit("gate", "--base", base, "--json", code=1).json["weakened"]
    assert {each["kind"] for each in found} == {"check_changed", "loosened"}


@pytest.mark.slow
def test_what_a_check_or_its_subject_reads_is_observed(project):
    project.write("mine.py", "import helper\ndef fits(trial): return helper.OK\n")
    project.write("helper.py", "OK = True\n")
    project.write("Eval/config.yaml", config(subject={"command": "cat", "inputs": []}))
    project.cases({"id": "a", "prompt": "p", "check": {"python": "mine:fits"}})
    project.record()
    project.write("other.md", "Unread.")
    assert project.states() == {"a": "passed"}
    project.write("helper.py", "OK = False\n")
    assert project.evalgit("run", "--json", code=1).states == {"a": "failed"}

    project.write("bot.py", "def answer(prompt):\n    import mine\n    return mine.WORD\n")
    project.write("mine.py", "WORD = 'yes'\ndef fits(trial): return trial['response'] == 'yes'\n")
    project.write("Eval/config.yaml", config(subject={"python": "bot:answer"}))
    project.record()
    project.replace("mine.py", "WORD = 'yes'", "WORD = 'no'")
    assert project.evalgit("run", "--json", code=1).states == {"a": "failed"}


@pytest.mark.slow
def test_a_schema_and_the_files_that_it_refers_to_are_bound(project):
    with_bot(project)
    schema = {"$id": "https://example.com/a", "properties": {"n": {"$ref": "parts/n.yaml"}}}
    project.write("s/a.json", b"\xef\xbb\xbf" + json.dumps(schema).encode())
    project.write("s/parts/n.yaml", "maximum: 3\n")
    flags = "--prompt", '{"n": 3}', "--json-schema", "s/a.json", "--holds-json", '{"n": 3}'
    project.evalgit("case", "add", "--public", "--id", "a", *flags)
    project.record()
    project.write("s/parts/n.yaml", "maximum: 2\n")
    assert project.evalgit("run", "--json", code=1).states == {"a": "failed"}
    assert calls(project) == 1
    with ModelServer("openai") as server:
        project.write("s/parts/n.yaml", f"$ref: {server.url}/n.json\n")
        assert "never fetches" in project.evalgit("validate", code=1).out


@pytest.mark.slow
def test_a_function_s_imports_are_not_in_its_seconds(project):
    with_bot(project)
    project.append("bot.py", "import time\ntime.sleep(1)\n")
    project.cases({"id": "a", "prompt": "p", "budget": {"seconds": 0.9}, "trials": 2})
    assert project.evalgit("run", "--json").states == {"a": "passed"}


def test_an_added_case_keeps_its_types(project):
    text = "id: a\nprompt: p\nexpected_json: {a: 1, b: '1', c: null, d: [true, 'true', 1.5e-7]}\n"
    flags = "--check", "mine:fits", "--budget", "seconds=2,tokens=5", "--equals", "x"
    project.evalgit("case", "add", "--public", *flags, stdin=text)
    [entry] = parse_case_file("a", project.read("Eval/cases/a.yaml").encode(), Privacy()).entries
    assert entry.is_stamped
    assert entry.case.expected_json == {"a": 1, "b": "1", "c": None, "d": [True, "true", 1.5e-7]}
    assert (entry.case.check[0].python, entry.case.budget.tokens) == ("mine:fits", 5)


def test_an_embedder_is_counted_and_bound(project, monkeypatch):
    def embed(request):
        vectors = [
            {"embedding": [text.count("a"), text.count("b")]} for text in request.body["input"]
        ]
        return Reply({"data": vectors, "usage": {"prompt_tokens": 4}})

    monkeypatch.setitem(model_apis._ROUTES, "openai", "/v1/embeddings")
    project.write("Eval/vectors.py", "def of(texts): return [[1, 0], [0, 1]]\n")
    project.cases({"id": "a", "prompt": "aa", "similar": {"to": "a"}, "negative_example": "b"})
    with ModelServer("openai", embed) as server:
        with_bot(project, embedder=server.settings())
        assert "embedder: 2 model calls" in project.evalgit("run", "--dry-run", code=None).out
        project.record("--yes")
        assert [each.body["input"] for each in server.requests] == [["a", "aa"], ["a", "b"]]
    with_bot(project, embedder={"python": "Eval.vectors:of"})
    assert project.evalgit("run", "--json", code=1).states == {"a": "failed"}
    assert calls(project) == 1


@pytest.mark.slow
def test_one_worker_takes_every_call_of_a_function(project):
    project.write("Eval/config.yaml", config(subject={"command": "cat"}, jobs=1))
    log = 'print(os.getpid(), file=open(os.path.expanduser("~/calls"), "a"))'
    project.write("mine.py", f"import os\ndef fits(trial): return not {log}\n")
    project.cases({"id": "a", "prompt": "p", "check": {"python": "mine:fits"}, "trials": 3})
    project.evalgit("run")
    assert (calls(project), len(set(project.machine.calls()))) == (3, 1)
