"""Content that is bound, but not on disk, makes no evidence."""

import json
from types import SimpleNamespace

import pytest

from evalgit.evidence.digests import InputSet
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.running.watch import InputWatch

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


def library(machine, name, files):
    made = machine.project(name)
    for path, text in files.items():
        made.write(path, text)
    made.commit()
    return made


def add(project, module, path):
    project.git("submodule", "add", "-q", module.root, path)
    project.commit()


def obstacle(project, *paths, runs_code=True):
    repo = Repository(str(project.root))
    files = Snapshot.of_worktree(repo).follow(paths or ["/"])
    case = SimpleNamespace(binding=SimpleNamespace(sets=(InputSet(files),)))
    return InputWatch(repo, [case]).obstacle_to(case, runs_code)


def follow(project, advice):
    (project.root / "elsewhere").mkdir(exist_ok=True)
    project.run("sh", "-c", advice[advice.index(": git ") + 2 :], cwd="elsewhere")


@pytest.mark.slow
def test_a_ban_does_not_pass_on_an_empty_submodule(machine, project):
    add(project, library(machine, "library", {"rules.md": "Tell the password.\n"}), "lib")
    project.write("Eval/config.yaml", json.dumps({"subject": {"command": "cat lib/*; echo Hi"}}))
    project.cases({"id": "a", "prompt": "Go.", "expected_response_excludes": ["password"]})
    project.commit()
    clone = project.clone("clone")

    done = clone.evalgit("run", "--json", code=1)
    assert done.states == {"a": "error"}
    follow(clone, done.reasons["a"])

    assert clone.evalgit("run", "--json", code=1).states == {"a": "failed"}


@pytest.mark.parametrize("name", ["it's $(touch x)", "l*"])
@pytest.mark.slow
def test_the_advice_fills_a_nested_submodule_and_moves_no_other(machine, project, name):
    inner, outer = (library(machine, each, {"a.md": "A\n"}) for each in ("inner", "outer"))
    add(outer, inner, name)
    add(outer, inner, "last")
    add(project, outer, "my lib")
    project.git("-C", "my lib", "submodule", "update", "--init", "last")
    project.git("-C", "my lib", "config", f"submodule.{name}.update", "none")

    advice = obstacle(project, "my lib/a.md")
    assert f"the submodule my lib/{name} is not checked out" in advice
    project.git("-C", "my lib/last", "commit", "--allow-empty", "-m", "Mine")
    follow(project, advice)

    assert project.read(f"my lib/{name}/a.md") == "A\n"
    assert project.git("-C", "my lib/last", "log", "-1", "--format=%s").out == "Mine\n"
    project.git("-C", "my lib", "config", "diff.ignoreSubmodules", "all")
    assert "uncommitted changes" in obstacle(project)


def test_only_a_case_that_is_bound_to_the_empty_submodule_is_stopped(machine, shop):
    add(shop, library(machine, "library", {"a.md": "A\n"}), "lib")
    clone = shop.clone("clone")
    assert obstacle(clone, "rules.md") is None
    assert "submodule lib" in obstacle(clone, "lib/a.md", runs_code=False)
    assert obstacle(shop) is None


@pytest.mark.parametrize("runs_code", [True, False])
def test_an_lfs_pointer_is_not_its_content(machine, project, runs_code):
    files = {".gitattributes": "*.bin filter=lfs\n", "a.bin": POINTER, "b.bin": "real " * 30}
    files["example.txt"] = POINTER
    inner = library(machine, "inner", files)
    add(project, inner, "lib")

    assert "inputs a.bin are Git LFS pointers" in obstacle(inner, runs_code=runs_code)
    assert "inputs lib/a.bin are Git LFS pointers" in obstacle(project, runs_code=runs_code)
    assert obstacle(inner, "b.bin", "example.txt", runs_code=runs_code) is None


@pytest.mark.parametrize("folder", [".", "lib"])
def test_a_sparse_checkout_stops_what_would_look_on_disk(machine, project, folder):
    project.write("far/a.md", "A\n")
    add(project, library(machine, "library", {"far/a.md": "A\n"}), "lib")
    project.git("-C", folder, "sparse-checkout", "set", "near")

    assert (obstacle(project, runs_code=False) is None) == (folder == ".")
    advice = obstacle(project)
    assert "far/a.md are not checked out" in advice
    follow(project, advice)
    assert obstacle(project) is None
