"""No path reads beyond the repository's files, and no text becomes a command to GitHub."""

import json

import pytest

from evalgit.base.errors import EvalgitError
from evalgit.boards.folder import Board
from tests.support.boards import ROSTER, make_board
from tests.support.judges import judged, judged_prompts, with_judge
from tests.support.subjects import case, with_bot

MARKER = "xyzzy_marker"
WAYS_OUT = ["../out", "ABSOLUTE", "link", "absolute-link", "docs/../../out", "docs/up/../out"]
WAYS_OUT += [".git/out", "git-link", "ignored"]


@pytest.fixture
def ways(project):
    """Each way to name a folder that holds the marker, as text and as a roster."""
    outside = project.machine.folder / "out"
    roster = json.dumps(ROSTER).replace("calm", MARKER)
    for folder in (outside, project.root / ".git/out", project.root / "ignored"):
        folder.mkdir()
        (folder / "a.md").write_text(f"# {MARKER}\n\nR1: open {MARKER}\n\n# B\n\nb\n\n# C\n\nc\n")
        (folder / "roster.json").write_text(roster)
        (folder / "keys.yaml").write_text(f"{MARKER}: 1\n")
    project.write(".gitignore", "ignored/\n")
    (project.root / "docs").mkdir()
    links = {"link": "../out", "absolute-link": outside, "git-link": ".git/out", "docs/up": ".."}
    for name, target in {**links, "a-link.md": "../out/a.md"}.items():
        (project.root / name).symlink_to(target)
    return [way.replace("ABSOLUTE", str(outside)) for way in WAYS_OUT]


def assert_unread(project, *said):
    written = [path for path in (project.root / "Eval").rglob("*") if not path.is_symlink()]
    written += (project.root / ".git/evalgit").rglob("*")
    texts = [path.read_text(errors="replace") for path in written if path.is_file()]
    for text in (*said, *texts, *judged_prompts(project), *project.machine.calls()):
        assert "xyzzy" not in text


def reading(path, name):
    yield {"id": f"file-{name}", "verification": {"file": path, "grep": "open"}}
    search = {"query": "open", "gold": "a.md", "k": 1, "corpus": [path]}
    yield {"id": f"corpus-{name}", "verification": search}
    yield {"id": f"ref-{name}", "assertions": ["says open"], "affected_by": [path]}
    yield {"id": f"label-{name}", "assertions": ["says open"], "affected_by": [f"{path}#R1"]}


@pytest.mark.slow
def test_the_paths_of_a_case(project, ways):
    paths = [f"{way}/{name}" for way in ways for name in ("a.md", "*.md")] + ["a-link.md"]
    cases = [each for number, path in enumerate(paths) for each in reading(path, number)]
    cases += [judged(f"asked-{n}", affected_by=[path]) for n, path in enumerate(paths)]
    project.write("inside/a.md", "# A\n\nR1: open\n\n# B\n\nb\n\n# C\n\nc\n")
    inside = list(reading("inside/a.md", "inside"))
    with_judge(project, *cases, *inside)
    done = project.evalgit("run", "--json", "--yes", code=1)
    passed = {id for id, state in done.states.items() if state == "passed"}
    assert {id for id in passed if not id.startswith("asked")} == {each["id"] for each in inside}
    others = (project.evalgit(name, code=None).text for name in ("validate", "audit"))
    assert_unread(project, done.text, *others)


def test_the_paths_of_the_config(project, ways):
    # The port is closed: a subject that got as far as asking would give another reason.
    model = {"provider": "openai", "model": "m", "base_url": "http://127.0.0.1:1"}
    subjects = {f"system{n}": model | {"system": f"{way}/a.md"} for n, way in enumerate(ways)}
    for number, way in enumerate(ways):
        subjects[f"inputs{number}"] = {"command": "echo no", "inputs": [f"{way}/a.md", f"{way}/"]}
    project.write("Eval/config.yaml", json.dumps({"subjects": subjects}))
    project.cases(*(case(name, subject=name) for name in subjects))
    project.commit()
    done = project.evalgit("run", "--json", "--yes", code=1)
    assert all("a.md" in done.reasons[name] for name in subjects if name.startswith("system"))
    assert_unread(project, done.text)


def test_the_system_prompt_of_a_board(project, ways):
    for way in ways:
        make_board(project, system=f"{way}/a.md")
        done = project.evalgit("board", "run", "diner", code=2)
        assert "a.md" in done.err
        assert_unread(project, done.text)


@pytest.mark.slow
def test_the_roster_of_a_board(project, ways):
    for way in ways[:-1]:  # A board that is not shared may have a roster that is not.
        make_board(project, roster=f"{way}/roster.json", answers=True)
        with pytest.raises(EvalgitError, match=r"leads out of the repository|No such file"):
            assert not Board(str(project.root / "Eval/boards/diner")).roster
        done = project.evalgit("board", "run", "diner", code=None)
        assert_unread(project, done.text, project.evalgit("status", code=None).text)


@pytest.mark.parametrize("name", ["board", "challenges", "dataset", "annotations"])
def test_a_file_of_a_board_that_is_a_link(project, ways, name):
    file = project.root / make_board(project, answers=True) / f"{name}.yaml"
    file.unlink(missing_ok=True)
    file.symlink_to(project.machine.folder / "out/keys.yaml")
    for command in ("board score diner", "board derive roster.json --into diner", "status"):
        assert_unread(project, project.evalgit(*command.split(), code=None).text)


def test_a_roster_from_elsewhere_is_not_named_in_the_new_board(project, ways):
    project.evalgit("board", "derive", "../out/roster.json", "--into", "new")
    assert "../out" not in project.read("Eval/boards/new/board.yaml")
    assert Board(str(project.root / "Eval/boards/new")).challenges


COMMANDS = "x\n::notice::a\n \u00a0::notice::b\r::notice::c ##[notice]d"


def workflow_commands(done):
    lines = done.text.splitlines()
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_only_the_annotations_are_workflow_commands(project, as_json):
    body = f"print({COMMANDS!r}); print({COMMANDS!r}, file=sys.stderr); sys.exit(prompt == 'two')"
    with_bot(project, body, case("one"), case("two"), case("three", affected_by=[COMMANDS]))
    for command in ("run", "gate"):
        done = project.evalgit(command, "--format", "github", *as_json, code=1)
        found = workflow_commands(done)
        assert "notice" in done.text and len(found) == 3
        assert all(line.startswith("::error file=") and "##[" not in line for line in found)
        assert not as_json or "##[notice]" in done.reasons["one"]
        project.commit()


def test_an_error_is_no_workflow_command(project):
    project.cases({"id": "one", COMMANDS: "a"})
    project.commit()
    for done in (
        project.evalgit("gate", "--format", "github", code=2),
        project.evalgit("status", env={"GITHUB_ACTIONS": "true"}, code=2),
    ):
        assert "notice" in done.err and not workflow_commands(done)
