"""An editable install that points at one checkout, and a run in another."""

import json
import sys

import pytest

from tests.support.project import Project
from tests.support.subjects import case

FINDER = """\
import importlib.util, sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        if name == "app":
            return importlib.util.spec_from_file_location(name, {!r})
sys.meta_path.append(Finder())
"""


def installed(project, style):
    """The main checkout passes. It imports `app` from itself, and `lib` from another project."""
    library = project.machine.project("library")
    library.write("src/lib.py", "word = 'yes'\n")
    library.commit("Start a library")
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    site = next(project.root.glob(".venv/lib/*/site-packages"))
    (site / "lib.pth").write_text(f"{library.root}/src\n")
    (site / "app_finder.py").write_text(FINDER.format(f"{project.root}/src/app/__init__.py"))
    (site / "app.pth").write_text(f"{project.root}/src" if style == "path" else "import app_finder")
    python = f"{project.root}/.venv/bin/python"
    say = f"{python} -c 'import app; print(app.word)'"
    project.write(".gitignore", ".venv\ntrees\n")
    project.write("src/app/__init__.py", "from app.rules import word\n")
    project.write("src/app/rules.py", "from lib import word\n")
    project.write("bot.py", "import app\ndef answer(prompt): return app.word\n")
    function = {"python": "bot:answer", "interpreter": python}
    config = {"subject": {"command": say}, "subjects": {"function": function}}
    project.write("Eval/config.yaml", json.dumps(config))
    probe = {"command": say, "expected_contains": "yes", "negative_command": "ls FAIL"}
    project.cases(
        case("command"),
        case("function", subject="function"),
        {"id": "probe", "verification": probe, "affected_by": ["src/app/"]},
    )
    project.commit()


def checkout(project, place):
    if place == "clone":
        return project.clone("second", "--depth=1")
    folder = project.root / "trees/x" if place == "nested" else project.machine.folder / "linked"
    project.git("worktree", "add", "-q", folder)
    return Project(project.machine, folder)


@pytest.mark.parametrize(
    ("style", "place"), [("path", "linked"), ("path", "clone"), ("finder", "nested")]
)
def test_a_run_tests_the_checkout_that_it_is_in(project, style, place):
    installed(project, style)
    other = checkout(project, place)
    other.evalgit("run")
    other.write("src/app/rules.py", "word = 'no'\n")
    other.commit("Break it")
    project.commit("Move on")
    assert set(other.evalgit("run", "--json", code=1).states.values()) == {"failed"}


@pytest.mark.parametrize("style", ["path", "finder"])
def test_code_that_only_another_checkout_has_is_not_borrowed(project, style):
    installed(project, style)
    other = checkout(project, "nested")
    other.git("mv", "src", "source")
    done = other.evalgit("run", "command", "function", "--json", code=1)
    assert done.states["command"] == done.states["function"] == "error"
    assert "only in another checkout" in done.reasons["command"]


def test_a_board_asks_the_checkout_that_it_is_in(project):
    installed(project, "path")
    other = checkout(project, "linked")
    other.write("src/app/rules.py", "word = 'from the worktree'\n")
    challenge = {"id": "a", "role": "r", "test_type": "voice", "prompt": "Hi", "target": "Kind"}
    other.write("Eval/boards/b/challenges.yaml", json.dumps({"challenges": [challenge]}))
    other.write("Eval/boards/b/board.yaml", "epochs: 1\n")
    other.evalgit("board", "run", "b")
    assert "from the worktree" in other.read("Eval/boards/b/dataset.yaml")
