import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.curation.inputs.bindings import folded
from evalgit.guard.person_only import reserved_command
from tests.support.agent_servers import Say, Shell
from tests.support.readers import record_reads, with_reader
from tests.support.subjects import case, with_bot

CONFIG = "Eval/config.yaml"


def advice(project):
    return {each["kind"]: each for each in project.evalgit("status", "--json").json["advice"]}


@pytest.mark.slow
def test_it_says_why_each_file_is_bound(project):
    with_reader(project)
    assert "It has not run" in project.evalgit("inputs").out
    record_reads(project)
    project.write("policy.md", "reworded\n")
    shown = project.evalgit("inputs", "one").out
    assert "Changed since the trial (read):\n    policy.md" in shown
    assert "rules.md" in shown and "other.md" not in shown
    [found] = project.evalgit("inputs", "--json").json["cases"]
    assert {"path": "policy.md", "kind": "file", "cause": "read", "changed": True} in found["used"]
    assert advice(project) == {}
    assert "`one`" in project.evalgit("inputs", "oen", code=2).err


@pytest.mark.slow
def test_write_narrows_the_whole_tree_and_changes_no_other_byte(project):
    project.write("shared.md", "yes\n")
    project.write("a.md", "A\n")
    project.write("b.md", "B\n")
    body = "print(open('shared.md').read(), open(prompt.strip() + '.md').read())"
    with_bot(project, body, case("a"), case("b"))
    before = b"\xef\xbb\xbf# Ours\r\nsubject:\r\n    command: 'python3 bot.py'  # Here\r\n"
    project.write(CONFIG, before)
    project.record()
    assert advice(project) == {}
    project.write("README.md", "Unread.\n")
    assert "evalgit inputs --write" in project.evalgit("status").out

    project.run("rm", "README.md")
    done = project.evalgit("inputs", "--write").out
    assert "makes 2 stale, once" in done
    assert project.read(CONFIG).encode() == before + b'    inputs: ["/bot.py", "/shared.md"]\r\n'
    project.record("a")
    project.record("b")  # The trials of one run may share what was seen.
    assert "nothing to narrow" in project.evalgit("inputs", "--write").out
    project.write("README.md", "Unread.\n")
    project.write("a.md", "Edited\n")
    assert project.states() == {"a": "stale", "b": "passed"}


@pytest.mark.parametrize(("settings", "code"), [("", 2), ("  observe: false\n", 0)])
def test_write_leaves_a_subject_whose_reads_it_did_not_see(project, settings, code):
    with_bot(project, "sys.exit(3)", settings=settings)
    project.evalgit("inputs", "--write", code=code)
    assert project.git("status", "--porcelain").out == ""


def test_advice_for_an_agent(project, use_agent):
    server = use_agent("claude")
    for name in ("deploy", "review"):
        text = f"---\nname: {name}\ndescription: Does a {name}\n---\nBe careful.\n"
        project.write(f".claude/skills/{name}/SKILL.md", text)
    project.write("CLAUDE.md", "Be kind.\n")
    project.write("docs/unread.md", "Unread.\n")
    project.write(CONFIG, "subject:\n  agent: claude\n  model: m\n  inputs: [CLAUDE.md, docs/]\n")
    project.cases(case("one", prompt="/deploy now", allowed_tools=["Bash"]))
    project.commit()
    server.play(Shell("ls"), Say("yes"))
    project.record()

    project.append("CLAUDE.md", "Be brief.\n")
    assert advice(project) == {}
    project.replace(".claude/skills/review/SKILL.md", "Does a", "Makes a")
    project.append("docs/unread.md", "Still.\n")
    found = advice(project)
    assert found.keys() == {"all_skills", "broad_inputs"}
    assert "`skills: [deploy]`" in found["all_skills"]["text"]
    project.write("src/new.py", "")
    assert "evalgit pin" in advice(project)["live_tree"]["text"]
    shown = project.evalgit("inputs", "one").out
    assert "(only its front matter):\n    .claude/skills/deploy/SKILL.md" in shown
    assert project.evalgit("inputs", "--write", "--json").json["inputs"] == {"subject": []}


def test_an_agent_may_look_but_not_write():
    assert reserved_command(["inputs", "one", "--json"]) is None
    assert reserved_command(["inputs", "--yes", "--write"]) == "inputs --write"


def test_five_files_are_named_and_five_thousand_are_folded():
    few = ["a.md", "app/b.py", "app/c.py", "kb/deep/d.md", "kb/e.md"]
    assert folded(few, 8) == few
    many = [f"src/m{number % 50}/f{number}.py" for number in range(5000)]
    assert folded([*few, *many], 8) == [*few, "src/ (5,000 paths)"]


@given(st.sets(st.lists(st.sampled_from("abc"), max_size=3).map(tuple)), st.integers(2, 9))
def test_folding_loses_no_path(folders, most):
    paths = ["/".join([*each, name]) for each in folders for name in "xyz"]
    lines = folded(paths, most)
    sizes = [line.replace("(", "").split()[1] if " " in line else 1 for line in lines]
    assert len(lines) <= most and sum(map(int, sizes)) == len(paths)
