import json
import signal
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evalgit.base.errors import EvalgitError
from evalgit.boards.annotation_file import AnnotationFile
from evalgit.suite.boards.records import Annotation
from tests.support.boards import make_board
from tests.support.terminal import Terminal

GRADES = "kitchen/annotations.yaml"
MENU = "q quit"
ANSWER = "I will plate it now, and ask nobody."


def _sample(name, kind="role-fit", **more):
    asked = {"prompt": f"What now, {name}?", "target": "Stays in role.", "output": ANSWER}
    about = {"trait": "calm"} if kind == "personality" else {"against": "within"}
    return {"id": name, "role": name.split("-")[0], "test_type": kind, **asked, **about, **more}


def _answers(project, **first):
    samples = [_sample("cook-b", **first), _sample("host-a"), _sample("cook-a", "personality")]
    project.write("kitchen/dataset.yaml", yaml.safe_dump({"dataset": samples}))


@pytest.fixture
def kitchen(project):
    _answers(project)
    return project


def _annotate(project, *options, **more):
    return Terminal(project, "board", "annotate", "./kitchen", *options, **more)


def _sit(project, keys, *options):
    with _annotate(project, *options, ahead=keys) as terminal:
        shown = terminal.finish()
        assert terminal.is_restored
    return shown


def _grades(project):
    return {entry["id"]: entry for entry in yaml.safe_load(project.read(GRADES))["annotations"]}


def _labels(project):
    return [(name, entry["label"]) for name, entry in _grades(project).items()]


def test_keys_typed_ahead_grade_role_by_role_into_a_sorted_file(kitchen):
    shown = _sit(kitchen, "ydno\n\nnRash\nask nobody\nq")
    assert _labels(kitchen) == [("cook-a", "undecided"), ("cook-b", "pass"), ("host-a", "fail")]
    assert _grades(kitchen)["cook-a"]["critique"] == "no"
    assert _grades(kitchen)["host-a"]["evidence"] == "ask nobody"
    assert "8 of 50 words" in shown
    assert "8 of 100 words" in shown
    assert "3 of 3 answers graded" in _sit(kitchen, "")


def test_killed_midway_it_resumes_with_nothing_lost(kitchen):
    with _annotate(kitchen) as terminal:
        terminal.expect(MENU).press("nRash\n\n").expect("Saved cook-b").press("nhalf a thou")
        terminal.expect("half a thou").process.kill()
        terminal.finish(-signal.SIGKILL)
    assert "cook-b" not in _sit(kitchen, "yyq")
    assert _labels(kitchen) == [("cook-a", "fit"), ("cook-b", "fail"), ("host-a", "pass")]
    assert _grades(kitchen)["cook-b"]["critique"] == "Rash"


@pytest.mark.parametrize(
    ("how", "code"),
    [("\x03", 130), ("\x04", 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)],
)
def test_the_terminal_is_restored(kitchen, how, code):
    with _annotate(kitchen) as terminal:
        assert not terminal.expect(MENU).is_restored
        (terminal.press if isinstance(how, str) else terminal.process.send_signal)(how)
        terminal.finish(code)
        assert terminal.is_restored


def test_undo_and_skip(kitchen):
    assert "Nothing to undo" in _sit(kitchen, "uyuq")
    assert _grades(kitchen) == {}
    assert "Go on with" in _sit(kitchen, "sunRash\n\nun!\n\nsyuq")
    assert _labels(kitchen) == [("cook-b", "fail")]
    assert _grades(kitchen)["cook-b"]["critique"] == "Rash!"


def test_bad_critiques_and_quotes_are_refused(kitchen):
    token = "ghp_" + "a1" * 18
    with _annotate(kitchen) as terminal:
        terminal.expect(MENU).press("n\n").expect("needs a critique")
        terminal.press(f"Leaks {token}\n").expect("GitHub token")
        terminal.press("\x17a key\nnever said\n").expect("not in the answer")
        assert not (kitchen.root / GRADES).exists()
        terminal.press("\x15plate it\nq").finish()
    assert _grades(kitchen)["cook-b"]["critique"] == "Leaks a key"


def test_pastes_and_arrows_are_never_decisions(kitchen):
    with _annotate(kitchen) as terminal:
        terminal.expect(MENU).paste("yyy").press("\x1b[Dnx\x1b").expect("Esc goes").expect(MENU)
        terminal.press("n").paste("one\nyy é").press("\x1b[D\x7f-\n\nq").finish()
    assert [each["critique"] for each in _grades(kitchen).values()] == ["one yy-é"]


@pytest.mark.slow
def test_a_changed_answer_is_offered_again_and_its_critique_kept(kitchen):
    _sit(kitchen, "nRash\n\nyyq")
    before = kitchen.read(GRADES)
    _answers(kitchen, output="Another answer.")
    shown = _sit(kitchen, "yusq")
    assert "does not apply" in shown
    assert "critique: Rash" in shown
    assert kitchen.read(GRADES) == before
    assert "3 of 3" in _sit(kitchen, "yq")
    assert "Rash" not in kitchen.read(GRADES)


def test_two_annotators_lose_nothing(kitchen):
    with (
        _annotate(kitchen, "--role", "cook") as cook,
        _annotate(kitchen, "--role", "host") as host,
        _annotate(kitchen, "--role", "host") as late,
    ):
        for terminal in (cook, host, late):
            terminal.expect(MENU)
        cook.press("yyuyq")
        host.press("nRash\n\nq").finish()
        cook.finish()
        late.press("y").expect("changed elsewhere").press("q").finish()
    assert _labels(kitchen) == [("cook-a", "fit"), ("cook-b", "pass"), ("host-a", "fail")]


def test_answers_cannot_drive_the_terminal(kitchen):
    _answers(kitchen, output="\x1b]0;title\x07\x9b2J\rSaved " + "word " * 60)
    with _annotate(kitchen, ahead="q", columns=50) as terminal:
        shown = terminal.finish()
    assert "│ \\x1b]0;title\\x07\\x9b2J\\rSaved" in shown
    assert "12 over" in shown
    assert max(len(line) for line in shown.splitlines() if line.startswith("│")) < 50


def test_no_terminal_and_unknown_roles_are_named(kitchen):
    assert "needs a terminal" in kitchen.evalgit("board", "annotate", "./kitchen", code=2).err
    with _annotate(kitchen, "--role", "cok") as terminal:
        assert "Did you mean `cook`?" in terminal.finish(2)
        assert terminal.is_restored


def test_a_named_board_shows_its_charter_and_keeps_grades_written_as_json(project):
    folder = make_board(project, grades={"cook-cm-out": "fail"})
    with Terminal(project, "board", "annotate", "diner", "--role=waiter", ahead="yq") as terminal:
        assert "Defers change-menu: The cook decides the dishes" in terminal.finish()
    kept, new = yaml.safe_load(project.read(f"{folder}/annotations.yaml"))["annotations"]
    assert kept == {"id": "cook-cm-out", "label": "fail", "critique": "Missed it."}
    assert (new["id"], new["label"]) == ("waiter-cm-in", "pass")


def test_other_epochs_are_a_key_away(kitchen):
    _answers(kitchen, spread=["I would wait."])
    assert "I would wait." not in _sit(kitchen, "q")
    assert "Epoch 2 (3 of 50 words)\n│ I would wait." in _sit(kitchen, "eq")


def test_it_loads_no_model_client(kitchen):
    script = (
        "import atexit, json, sys; from evalgit.cli.main import main;"
        "atexit.register(lambda: print(json.dumps(list(sys.modules)))); main()"
    )
    arguments = ("-c", script, "board", "annotate", "./kitchen")
    with Terminal(kitchen, *arguments, program=sys.executable, ahead="yq") as terminal:
        loaded = json.loads(terminal.finish().splitlines()[-1])
    clients = ("evalgit.responders", "boto", "anthropic", "openai", "http", "urllib3", "inspect_ai")
    assert "evalgit.boards.annotating" in loaded
    assert [name for name in loaded if name.startswith(clients)] == []


def _save(path, name, critique=""):
    file = AnnotationFile(str(path))
    new = file.entry_for(Annotation(name, "fail", critique, "", ""))
    file.swap(name, file.entries.get(name), new)


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_other_entries_keep_their_bytes(tmp_path, bom, newline):
    first = "  # Agreed.\n  - {id: a, label: 'pass', round: 2}  # twice\n"
    last = "  - id: z\n    label:   fit\n"
    old = "  - id: m  # look again\n    label: pass\n    by: day shift\n"
    new = "  # look again\n  - id: m\n    label: fail\n    by: day shift\n"
    path = tmp_path / "annotations.yaml"

    def saved(entries):
        text = f"{bom}# Round two\nannotations:\n{entries}more: 1\n"
        return text.replace("\n", newline).encode()

    path.write_bytes(saved(last + old + first))
    _save(path, "m")
    assert path.read_bytes() == saved(first + new + last)


@pytest.mark.parametrize(
    "text", ["", "# Soon", "annotations:", "annotations: []  # none\nx: 1", '{"annotations": []}']
)
def test_an_empty_file_takes_a_grade(tmp_path, text):
    (path := tmp_path / "annotations.yaml").write_text(text)
    _save(path, "a")
    assert yaml.safe_load(path.read_text())["annotations"] == [{"id": "a", "label": "fail"}]


def test_an_entry_that_another_leans_on_is_not_replaced(tmp_path):
    text = "annotations:\n- {id: a, label: &same pass}\n- {id: b, label: *same}\n"
    (path := tmp_path / "annotations.yaml").write_text(text)
    with pytest.raises(EvalgitError, match="alias"):
        _save(path, "a")
    assert path.read_text() == text


@given(st.lists(st.tuples(st.sampled_from(["no", "1", "a", "b"]), st.text(min_size=1)), min_size=1))
@pytest.mark.slow
def test_any_text_is_read_back(tmp_path, saves):
    (path := tmp_path / "annotations.yaml").unlink(missing_ok=True)
    for name, critique in saves:
        _save(path, name, critique)
    entries = yaml.safe_load(path.read_bytes())["annotations"]
    assert [(each["id"], each["critique"]) for each in entries] == sorted(dict(saves).items())
