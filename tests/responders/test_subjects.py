import sys
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.base.errors import TrialError, UnavailableError
from evalgit.base.processes import Processes
from evalgit.evidence.answers import Usage
from evalgit.responders.base import Question
from evalgit.responders.command import Command
from evalgit.responders.python import PythonFunction
from evalgit.suite.config import Responder
from tests.support.subjects import with_bot


@pytest.fixture
def processes():
    children = Processes()
    yield children
    children.stop()


@pytest.fixture
def shell(tmp_path, processes):
    def ask(command, *turns, **settings):
        subject = Command(Responder(command=command, **settings), str(tmp_path), processes)
        return subject.answer(Question(list(turns or ["hi"])))

    return ask


@pytest.fixture
def function(tmp_path, processes):
    def load(source, **settings):
        (tmp_path / "bot.py").write_text(textwrap.dedent(source))
        responder = Responder(python="bot:answer", **settings)
        subject = PythonFunction(responder, str(tmp_path), processes)
        return lambda *turns, timeout=None: subject.answer(Question(list(turns), timeout))

    return load


def test_a_silent_exit_is_an_error_and_not_a_pass(project):
    with_bot(project, "sys.exit(1)", {"id": "a", "prompt": "a", "forbidden_trajectory": ["Bash"]})
    done = project.evalgit("run", "--json", code=1)
    assert done.states == {"a": "error"} and "exited 1" in done.reasons["a"]


def test_large_prompts_and_answers_do_not_deadlock(shell, function):
    text = "é" * 1_000_000
    assert shell("cat", text).response == text
    assert shell("echo deaf", text).response == "deaf\n"
    assert function("def answer(p): print(p); return p")(text).response == text


def test_a_child_that_holds_stdout_does_not_hold_the_answer(shell):
    assert shell("sleep 600 & echo done", timeout=30).response == "done\n"


def test_json_output(shell):
    reply = '{"response": "a", "trajectory": [{"tool": "Read", "input": "x"}], "retrieved": [7]}'
    answer = shell("cat", reply, output="json")
    assert (answer.response, answer.trajectory[0].tool, answer.retrieved) == ("a", "Read", ["7"])
    assert shell("cat", '{"response": "a"}', output="json").trajectory is None


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo log; echo '{}'", "one JSON object"),
        ("echo '{\"answer\": 1}'", "its keys are"),
        ("echo '[]'", "the reply is not"),
        ("echo yes; echo broke >&2; exit 3", "exited 3: broke"),
        ("kill -9 $$", "signal 9"),
        ("yes", "limit of 16 MiB"),
    ],
)
def test_a_command_without_an_answer(shell, command, cause):
    with pytest.raises(TrialError, match=cause):
        shell(command, output="json")


def test_children_get_no_git_variables_and_write_no_bytecode(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere")
    done = Processes().shell("echo $GIT_INDEX_FILE:$PYTHONDONTWRITEBYTECODE", str(tmp_path), 30)
    assert done.stdout == ":1\n"


def test_each_turn_gets_the_conversation(shell, function):
    expected = "User: a\n\nAssistant: a\n\nUser: b"
    assert shell("cat", "a", "b").response == expected
    answer = function("def answer(p): return {'response': p, 'trajectory': [p[-1]]}")("a", "b")
    assert answer.response == expected
    assert [call.tool for call in answer.trajectory] == ["a", "b"]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_any_text_survives_a_function_that_prints(function, kind):
    ask = function(f"""
        import os, sys
        print("loading")
        {kind} answer(prompt):
            print('{{"value": "noise"}}', flush=True)
            os.write(1, b"raw\\n")
            return prompt + sys.stdin.read()
    """)

    @given(st.text())
    def echoes(prompt):
        assert ask(prompt).response == prompt

    echoes()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", "ZeroDivisionError at bot.py:3"),
        ("os._exit(7)", "exited 7"),
        ("sys.exit(0)", "exited 0"),
        ("None", "returned NoneType"),
        ("'x' * (17 << 20)", "limit of 16 MiB"),
        ("time.sleep(600)", "timed out"),
    ],
)
def test_a_fault_spoils_only_its_own_trial(function, fault, cause):
    ask = function(f"import os, sys, time\ndef answer(p):\n  return {fault} if p == 'bad' else p")
    with pytest.raises(TrialError, match=cause):
        ask("bad", timeout=0.2 if "sleep" in fault else None)
    assert ask("good").response == "good"


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("import absent", {}, "ModuleNotFoundError at bot.py:1"),
        ("def answer(:", {}, "SyntaxError"),
        ("other = 1", {}, "no attribute 'answer'"),
        ("", {"interpreter": "./absent"}, "cannot start ./absent"),
    ],
)
def test_a_function_that_cannot_load(function, source, settings, cause):
    with pytest.raises(UnavailableError, match=cause):
        function(source, **settings)("hi")


def test_the_projects_interpreter_needs_no_evalgit(function, project, tmp_path):
    project.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv")
    ask = function("""
        import importlib.util, sys
        def answer(prompt):
            return f"{sys.prefix} {importlib.util.find_spec('evalgit')}"
    """)
    assert ask("hi").response == f"{tmp_path / '.venv'} None"


@pytest.mark.parametrize("name", ["types.py", "src/types.py", "src/collections/__init__.py"])
def test_a_project_file_named_like_pythons_own_does_not_break_json(function, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("raise ImportError('the project file was loaded')\n")
    ask = function("import re\ndef answer(prompt): return {'response': re.escape(prompt)}")
    assert ask("a\nb").response == "a\\\nb"


def test_nor_does_one_in_a_folder_that_the_project_adds_to_the_path(function, tmp_path):
    (tmp_path / "app").mkdir()
    for name in ("types", "json"):
        (tmp_path / f"app/{name}.py").write_text("raise ImportError('the project file')\n")
    ask = function(
        "import sys\nsys.path.insert(0, 'app')\ndef answer(p): return {'response': p}",
        interpreter=wrapper(tmp_path, f'exec {sys.executable} -S "$@"'),
    )
    assert ask("a").response == "a"


@pytest.mark.parametrize("banner", [r">>> activating\n", r'{"level": "info"}\n', "no line end"])
def test_a_banner_from_the_interpreter_shifts_no_answer(function, tmp_path, banner):
    script = f"printf '{banner}'; exec {sys.executable} \"$@\""
    ask = function("def answer(p): return p", interpreter=wrapper(tmp_path, script))
    assert [ask(prompt).response for prompt in "ab"] == ["a", "b"]


def wrapper(folder, script):
    (folder / "python.sh").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "python.sh").chmod(0o755)
    return "./python.sh"


@pytest.mark.parametrize(
    ("returned", "response", "usage"),
    [
        ("{'label': 'é', 'usage': 3}", '{"label":"é","usage":3}', None),
        ("{'messages': ['a']}", '{"messages":["a"]}', None),
        ("[Scored('a', 1)]", '[{"response":"a","score":1}]', None),
        ("Scored('a', 1)", '{"response":"a","score":1}', None),
        ("{'response': {'a': 1}, 'usage': {'input_tokens': 1}}", '{"a":1}', None),
        (
            "{'response': 'a', 'usage': dict(prompt_tokens=2, completion_tokens=1)}",
            "a",
            Usage(2, 1),
        ),
    ],
)
def test_data_that_is_no_reply_is_the_answer(function, returned, response, usage):
    answer = function(f"""
        import dataclasses
        Scored = dataclasses.make_dataclass("Scored", ["response", "score"])
        def answer(prompt): return {returned}
    """)("hi")
    assert (answer.response, answer.usage) == (response, usage)


def test_a_command_reports_usage(shell):
    reply = '{"response": "a", "usage": {"input_tokens": 2, "output_tokens": 1, "cost_usd": 0.5}}'
    assert shell("cat", reply, output="json").usage == Usage(2, 1, 0.5)


@pytest.mark.parametrize("isolate", [False, True])
def test_isolate_gives_every_trial_its_own_process(function, isolate):
    ask = function("import os\ndef answer(p): return str(os.getpid())", isolate=isolate)
    first, second = ask("a", "b"), ask("c")
    assert first.earlier == (first.response,)
    assert (first.response != second.response) == isolate
