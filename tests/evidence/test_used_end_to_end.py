"""What the commands say of files that a real subject read beyond its inputs."""

import json

import pytest

BOT = "import sys\nprint(open(f'notes/{sys.stdin.read().strip()}.md').read())\n"


@pytest.fixture
def reader(project):
    project.write("bot.py", BOT)
    project.write("Eval/config.yaml", "subject: {command: python3 bot.py, inputs: []}\n")
    for name in "ab":
        project.write(f"notes/{name}.md", "fine\n")
    project.cases(*({"id": n, "prompt": n, "expected_response_contains": ["fine"]} for n in "ab"))
    project.evalgit("run", "a")  # By itself, since the trials of one run may share what was seen.
    project.record()
    return project


@pytest.mark.slow
def test_an_uncommitted_edit_to_a_used_file_is_named_at_each_step(reader):
    reader.write("notes/a.md", "fine now\n")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(reader.root / "notes/a.md")}}
    told = reader.evalgit("hook", "edited", stdin=json.dumps(edit | {"cwd": str(reader.root)}))
    assert "makes 1 case stale: a." in told.text
    assert (
        reader.evalgit("status", "--json").reasons["a"] == "notes/a.md changed; its trial read it"
    )
    reader.evalgit("run", "--commit")
    assert "uncommitted changes to notes/a.md" in reader.git("log", "-1").out

    reader.write("notes/b.md", "fine then\n")
    reader.git("commit", "-qm", "Edit", "notes/b.md")
    reader.write("notes/b.md", "fine now\n")
    reader.evalgit("run")
    reason = reader.evalgit("gate", "--json", code=1).reasons["b"]
    assert "it passed with changes to notes/b.md that are not committed" in reason


@pytest.mark.slow
def test_branches_that_edit_different_used_files_merge_green(reader):
    for name in "ab":
        reader.git("checkout", "-qb", name, "main")
        reader.write(f"notes/{name}.md", f"fine, {name}\n")
        reader.record()
    reader.git("merge", "-q", "--no-edit", "a")
    assert reader.evalgit("gate", "--json").states == {"a": "passed", "b": "passed"}
