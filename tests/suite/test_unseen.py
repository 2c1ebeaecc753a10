import pytest

from evalgit.base.errors import EvalgitError
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite.loading import load_suite

CASE = "id: hidden\nverification: {file: rules.md, grep: days}\n"


def load(project):
    return load_suite(Snapshot.of_worktree(Repository(str(project.root))))


@pytest.mark.parametrize(
    ("rules", "rule", "path"),
    [
        (".gitignore", "build/", "Eval/cases/build/a.yaml"),
        (".gitignore", "config.yaml", "Eval/config.yaml"),
        (".gitignore", "Eval", "Eval/golden_set.yaml"),
        (".git/info/exclude", "team", "Eval/boards/team/board.yaml"),
        ("../home/.config/git/ignore", "*.YML", "Eval/cases/é [1].YML"),
    ],
)
def test_an_ignored_file_is_named_with_its_rule(project, rules, rule, path):
    project.write(rules, rule)
    project.write(path, "{}" if path == "Eval/config.yaml" else "cases: []")
    with pytest.raises(EvalgitError, match=f"{rules.rpartition('/')[2]}:1:") as raised:
        load(project)
    assert f"git ignores {path}" in str(raised.value)
    project.run("sh", "-c", str(raised.value).partition("To go on: ")[2], cwd="Eval")
    assert path in load(project).snapshot.below("Eval")


def test_a_nested_repository_is_named(shop):
    shop.write("Eval/cases/shared/a.yaml", CASE)
    shop.git("init", "-q", "Eval/cases/shared")
    with pytest.raises(EvalgitError, match="Eval/cases/shared is a git repository"):
        load(shop)


def test_what_editors_leave_may_be_ignored(shop):
    shop.write(".gitignore", ".*\n*.bak\n")
    for name in ("._a.yaml", ".#a.yaml", ".ipynb_checkpoints/a.yaml", "a.yaml.bak"):
        shop.write(f"Eval/cases/{name}", CASE)
    assert list(load(shop).entries) == ["refund", "shipping"]


def test_commands_stop_but_the_verdict_on_a_commit_stands(green):
    green.write(".gitignore", "build/\n")
    green.write("Eval/cases/build/a.yaml", CASE)
    for line, code in (("status", 2), ("validate", 2), ("run", 2), ("hook pre-commit", 1)):
        assert "Eval/cases/build/a.yaml" in green.evalgit(*line.split(), code=code).err
    green.evalgit("gate")
