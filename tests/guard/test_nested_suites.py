"""The guard and `hook edited` in a repository whose suites are all below the top."""

import json

import pytest

from evalgit.guard.after_edit.hook import tell
from evalgit.guard.hook import check_call
from evalgit.guard.messages import Denied
from evalgit.guard.person_only import allows_free_runs
from tests.support.project import Project


@pytest.fixture
def mono(project):
    for folder in ("apps/svc", "apps/svc/Eval/fixture"):
        Project(project.machine, project.root / folder).with_shop()
    project.write("lang/Eval/config.txt", "")
    return project


def call(project, tool, **given):
    return {"cwd": str(project.root), "tool_name": tool, "tool_input": given}


def test_the_guard_protects_a_nested_suite_but_not_test_data(mono):
    for denied, allowed in [
        ("evalgit -C apps/svc run", "evalgit -C apps/svc status"),
        ("echo > apps/svc/Eval/config.yaml", "echo > apps/svc/Eval/fixture/Eval/config.yaml"),
        ("touch apps/svc/Eval/EvalHistory/a.json", "touch lang/Eval/EvalHistory/a.json"),
        ("rm -r apps", "rm -r lang"),
        ("git rm -r apps", "git rm apps/svc/rules.md"),
    ]:
        check_call(json.dumps(call(mono, "Bash", command=allowed)).encode())
        with pytest.raises(Denied):
            check_call(json.dumps(call(mono, "Bash", command=denied)).encode())


def test_a_free_run_needs_the_leave_of_every_suite_that_it_covers(mono):
    mono.with_shop().append("apps/svc/Eval/config.yaml", "guard: {allow: [free]}\n")
    mono.commit()
    assert allows_free_runs(str(mono.root / "apps/svc"))
    mono.replace("apps/svc/Eval/config.yaml", "[free]", "[]")
    mono.append("Eval/config.yaml", "guard: {allow: [free]}\n")
    mono.commit()
    assert not allows_free_runs(str(mono.root))


@pytest.mark.slow
def test_an_edit_is_reported_with_the_suite_that_it_makes_stale(mono):
    mono.evalgit("run", cwd="apps/svc")
    rules = mono.write("apps/svc/rules.md", "Nothing is free.\n")
    [line] = tell(call(mono, "Write", file_path=str(rules)))
    assert line.startswith("evalgit: apps/svc/Eval: this edit makes 2 cases stale")
    assert f"-C {mono.root}/apps/svc run" in line
