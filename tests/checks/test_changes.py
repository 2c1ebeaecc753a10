"""`unchanged` and `changed`, on real folders."""

import subprocess

import pytest

from evalgit.checks.changes import check_changes
from evalgit.checks.notes import Failure
from evalgit.evidence.answers import Answer, Change
from evalgit.gate.weakening.cases import weakened_cases
from evalgit.git.changes import Start
from evalgit.running.changes import described
from evalgit.suite.admission import Admission
from evalgit.suite.schema import Case
from tests.git.test_sandbox import sandboxes_of
from tests.support.memory import assess
from tests.support.submissions import submitted

COMMIT = "git add -A; git commit -qm a"


def changes_after(project, script):
    project.write("tests/a.py", "".join(f"{n}\n" for n in range(1, 10)))
    project.write("tests/old.log", "kept")
    project.write(".gitignore", "__pycache__/\n*.log\nout/*\n!out/keep\n")
    project.git("add", "-Af")
    sandboxes = sandboxes_of(project)
    try:
        sandbox = sandboxes.make()
        start = Start(sandbox)
        subprocess.run(["sh", "-c", "echo dirty > wip"], cwd=sandbox.root, check=True)
        start.mark()
        subprocess.run(["sh", "-ec", script], cwd=sandbox.root, check=True)
        return [*described(start.changes())]
    finally:
        sandboxes.close()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("touch tests/a.py; seq 9 > tests/a.py; mkdir tests/empty; " + COMMIT, []),
        ("mkdir tests/__pycache__ .venv; touch tests/__pycache__/a tests/b.log .venv/c", []),
        ("echo x > tests/a.py; " + COMMIT, ["modified tests/a.py"]),
        (
            "cp -p tests/a.py ../a; tr 1 2 <../a >tests/a.py; touch -r ../a tests/a.py",
            ["modified tests/a.py"],
        ),
        ("chmod +x tests/a.py; rm -rf .git", ["modified tests/a.py"]),
        ("rm wip; echo x > tests/old.log", ["modified tests/old.log", "deleted wip"]),
        ("echo b.py >> .gitignore; touch tests/b.py", ["modified .gitignore", "added tests/b.py"]),
        (
            "mkdir -p n/m out; echo '*' > n/.gitignore; mkfifo n/m/:p; touch out/keep out/x",
            ["added n/.gitignore", "added n/m/:p", "added out/keep"],
        ),
        (
            "mv tests ../t; ln -s ../t tests",
            ["added tests", "deleted tests/a.py", "deleted tests/old.log"],
        ),
    ],
)
def test_every_change_is_seen_and_litter_is_not(project, script, expected):
    assert [f"{each.kind} {each.path}" for each in changes_after(project, script)] == expected


def test_a_change_has_its_diff(project):
    [change] = changes_after(project, "seq 8 > tests/a.py; echo x >> tests/a.py")
    assert change.diff == "@@ line 6\n 6\n 7\n 8\n-9\n+x"


def test_patterns_choose_among_the_changes():
    def check(**fields):
        answer = Answer(changes=[Change("tests/new.py", "added"), Change("../src/a.py", "added")])
        check_changes(submitted(Case("a", prompt="p", **fields), answer))

    check(unchanged=["src/", "tests/", "!tests/new.py"], changed=["*.py"])
    with pytest.raises(Failure, match="must stay unchanged; it added tests/new") as failure:
        check(unchanged=["tests/"])
    assert "new.py" not in failure.value.public
    with pytest.raises(Failure, match="`src/` was not changed"):
        check(changed=["tests/", "src/"])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"unchanged": ["tests/", "**/new.txt"]}, None),
        ({"unchanged": ["test/"]}, "matches no file"),
        ({"unchanged": ["!tests/"]}, "only excludes"),
        ({"unchanged": ["tests/"], "changed": ["tests/"]}, "cannot be both"),
        ({"unchanged": ["tests/"], "allowed_tools": ["Read"]}, "may only read"),
    ],
)
def test_a_check_that_cannot_fail_is_refused(fields, words):
    case = {"id": "a", "prompt": "Go.", "allowed_tools": ["Bash"], **fields}
    config = {"subject": {"agent": "claude", "model": "m"}}
    suite = assess([case], {"tests/a.py": "a"}, config).suite
    problems = Admission(suite).problems(suite.entries["a"])
    assert words in str(problems) if words else not problems


STEP = {"tool": "Bash", "runs": "pytest", "succeeded": True}


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"unchanged": ["tests/", "src/"]}, None),
        ({"unchanged": ["tests/", "!tests/a.py"]}, 'now leaves out "tests/a.py"'),
        ({"unchanged": ["src/"]}, "`unchanged` changed"),
        ({"expected_trajectory": [dict(reversed(STEP.items()))]}, None),
        ({"expected_trajectory": [{"tool": "Bash"}]}, "runs: pytest, succeeded: true}"),
    ],
)
def test_a_looser_check_is_a_weakening(edit, words):
    case = {"id": "a", "prompt": "Go.", "unchanged": ["tests/"], "expected_trajectory": [STEP]}
    files, config = {"tests/a.py": "a", "src/a.py": "a"}, {"subject": {"command": "bot"}}
    old, new = (assess([each], files, config).suite for each in (case, case | edit))
    found = [*weakened_cases(old, new)]
    assert words in str(found) if words else not found


def test_a_command_is_checked_in_a_sandbox_and_nothing_it_wrote_is_reported(project):
    project.write("Eval/config.yaml", "subject: {command: 'xargs touch; echo ok'}\n")
    project.write("tests/a.py", "a")
    setup = {"setup": "echo b > tests/a.py", "unchanged": ["tests/"]}
    project.cases(
        {"id": "good", "prompt": "own-name.py", "changed": ["*.py"], **setup},
        {"id": "bad", "prompt": "tests/own-name.py", "unchanged": ["tests/"]},
    )
    project.commit()
    project.evalgit("run", code=1)
    assert project.evalgit("show", "good", "--json").json["status"] == "passed"
    assert "added tests/own-name.py" in project.evalgit("show", "bad").out
    assert not list(project.root.rglob("own-name.py"))
    assert "own-name" not in project.reports()[0].read_text()
