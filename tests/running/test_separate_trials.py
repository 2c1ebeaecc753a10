"""A function may remember its answers, so no process gets a question twice."""

import json

import pytest

from evalgit.base.processes import Processes
from evalgit.responders.base import Question
from evalgit.responders.python import MOST_SPARE, PythonFunction
from evalgit.suite.config import Responder
from tests.support.subjects import case, has_ended

BOT = """\
import functools, json, os

def log(word):
    with open(os.path.expanduser("~/calls"), "a") as file:
        file.write(word + "\\n")

@functools.cache
def answer(prompt):
    log("answer")
    return "yes"

@functools.cache
def judge(prompt):
    log("judge")
    return json.dumps({"verdicts": [{"id": 1, "pass": True}]})

def pid(prompt):
    return str(os.getpid())
"""


@pytest.fixture
def remembering(project):
    project.write("bot.py", BOT)
    project.write("Eval/config.yaml", "subject: {python: bot:answer}\njudge: {python: bot:judge}\n")
    return project


@pytest.fixture
def pid(tmp_path):
    (tmp_path / "bot.py").write_text(BOT)
    processes = Processes()
    function = PythonFunction(Responder(python="bot:pid"), str(tmp_path), processes)
    yield lambda name, *turns: function.answer(Question(list(turns), case=name))
    processes.stop()


def test_five_trials_are_five_answers_and_five_verdicts(remembering):
    remembering.cases(case("a", trials=5, assertions=["It agrees"]))
    remembering.evalgit("run", "-j1")
    assert sorted(remembering.machine.calls()) == ["answer"] * 5 + ["judge"] * 5


def test_each_epoch_of_a_board_is_its_own_answer(remembering):
    challenge = {"id": "a", "role": "r", "test_type": "voice", "prompt": "Hi", "target": "Kind"}
    remembering.write("Eval/boards/b/challenges.yaml", json.dumps({"challenges": [challenge]}))
    remembering.write("Eval/boards/b/board.yaml", "epochs: 3\n")
    remembering.evalgit("board", "run", "b", "-j1")
    assert len(remembering.machine.calls()) == 3


def test_different_prompts_share_a_worker_and_a_conversation_keeps_its_own(pid):
    assert len({pid(str(n), str(n)).response for n in range(200)}) == 1
    first, second = pid("talk", "a", "b"), pid("talk", "a", "b")
    assert first.earlier == (first.response,) and second.earlier == (second.response,)
    assert first.response != second.response


def test_cases_with_one_prompt_are_kept_apart_while_that_is_cheap(pid):
    pids = [pid(str(n), "same").response for n in range(200)]
    assert len(set(pids[:10])) == 10 and len(set(pids)) < 20
    assert len({pid("trials", "same").response for _ in range(12)}) == 12


def test_spent_workers_are_ended(pid):
    pids = {pid("a", "same").response for _ in range(20)}
    assert len(pids) == 20 and sum(not has_ended(each) for each in pids) <= MOST_SPARE
