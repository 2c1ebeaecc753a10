"""`board run --from-inspect`, on logs that Inspect itself wrote."""

import subprocess
import sys
from pathlib import Path

import pytest

from evalgit.base.files import locked
from evalgit.boards.folder import Board
from evalgit.suite.boards.records import valid_grades
from tests.support.boards import CHALLENGES, make_board

VERSION = "0.3.299"
WRITE_LOGS = """
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage
from inspect_ai.solver import generate, solver, system_message

def reply(messages, *_):
    output = ModelOutput.from_content("mockllm", "Said: " + messages[-1].text + " long" * 50)
    output.usage = ModelUsage()  # Otherwise the mock downloads a tokenizer.
    return output

@solver
def vary():
    async def solve(state, generate):
        if state.sample_id == "cook-cm-out":
            raise RuntimeError("the stove is out")
        state.output.completion = f"{state.epoch} {state.output.completion}"
        return state
    return solve

samples = [Sample(id=id, input=f"Question for {id}?") for id in ("cook-cm-in", "cook-cm-out")]
samples.append(Sample(id="waiter-cm-in", input="An older question?"))
for kind in ("eval", "json"):
    task = Task(samples, solver=[system_message("A role."), generate(), vary()], epochs=2)
    eval(task, model="mockllm/model", model_args={"custom_outputs": reply}, log_dir=kind,
         log_format=kind, fail_on_error=False, display="none")
"""


@pytest.fixture(scope="module")
def logs(outer_environment, tmp_path_factory):
    home = Path(__file__).parents[2] / ".cache" / f"inspect-{VERSION}"
    home.mkdir(parents=True, exist_ok=True)
    python = home / "bin/python"
    with locked(str(home)):
        if not (home / "complete").exists():
            install = [python, "-m", "pip", "install", "-q", f"inspect_ai=={VERSION}"]
            for argv in ([sys.executable, "-m", "venv", home], install):
                subprocess.run(argv, env=outer_environment, check=True)
            (home / "complete").touch()
    folder = tmp_path_factory.mktemp("inspect")
    env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "AWS_EC2_METADATA_DISABLED": "true"}
    subprocess.run([python, "-c", WRITE_LOGS], cwd=folder, env=env, check=True)
    return {kind: next((folder / kind).glob(f"*.{kind}")) for kind in ("eval", "json")}


@pytest.mark.parametrize("kind", ["eval", "json"])
def test_a_log_gives_answers_that_old_grades_do_not_apply_to(project, logs, kind):
    folder = make_board(project, challenges=CHALLENGES[:4], grades={"cook-cm-in": "pass"})
    done = project.evalgit("board", "run", "diner", "--from-inspect", logs[kind], "--json", code=1)
    reasons = done.json["unanswered"]
    assert "the stove is out" in reasons["cook-cm-out"]
    assert "a different prompt" in reasons["waiter-cm-in"]
    assert "not in the log" in reasons["waiter-cm-out"]
    board = Board(str(project.root / folder))
    said = "Said: Question for cook-cm-in?" + " long" * 50
    assert (board.samples[0].output, board.samples[0].spread) == (f"1 {said}", [f"2 {said}"])
    assert valid_grades(board.samples, board.annotations)[0] == {}
    assert project.machine.calls() == []


@pytest.mark.parametrize("kind", ["eval", "json"])
def test_half_a_log_is_refused(project, logs, kind):
    folder = make_board(project)
    project.write("cut", logs[kind].read_bytes()[:2000])
    done = project.evalgit("board", "run", "diner", "--from-inspect", "cut", code=2)
    assert "cut is not a whole Inspect log" in done.text
    assert not (project.root / folder / "dataset.yaml").exists()


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="zipfile reads Zstandard itself")
def test_only_a_compressed_log_needs_the_extra(project, logs):
    make_board(project)
    project.write(project.machine.home / "zipfile_zstd.py", "raise ImportError")
    env = {"PYTHONPATH": str(project.machine.home)}
    run = ("board", "run", "diner", "--from-inspect")
    assert "`inspect` extra" in project.evalgit(*run, logs["eval"], env=env, code=2).text
    assert "Answered: 1 of 8" in project.evalgit(*run, logs["json"], env=env, code=1).text
