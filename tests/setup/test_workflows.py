import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from evalgit.base.files import locked
from tests.support.project import CHECKOUT, EVALGIT

URL = "https://example.invalid/evalgit.git"
GATE = ".github/workflows/evalgit-gate.yml"


@pytest.fixture(scope="session")
def actionlint(outer_environment):
    micromamba = shutil.which("micromamba", path=outer_environment["PATH"])
    if not micromamba:
        pytest.skip("actionlint is installed from conda-forge, and micromamba is not on PATH")
    folder = CHECKOUT / ".cache" / "actionlint"
    folder.mkdir(parents=True, exist_ok=True)
    with locked(str(folder)):
        if not (folder / "env/bin/actionlint").exists():
            create = [micromamba, "create", "-yq", "-r", folder, "-p", folder / "env"]
            packages = ["-c", "conda-forge", "actionlint=1.7.12"]
            subprocess.run([*create, *packages], env=outer_environment, check=True)
    return folder / "env/bin"


def install(project, url=URL, rev="v1", **options):
    return project.evalgit("install", "--ci", "github", "--repo", url, "--rev", rev, **options)


def test_the_workflows_pass_actionlint(project, actionlint):
    install(project)
    assert len(list(project.root.glob(".github/workflows/*.yml"))) == 4
    assert "secrets." not in project.read(GATE)
    env = {"PATH": f"{actionlint}:{project.machine.env['PATH']}"}
    project.run(actionlint / "actionlint", env=env)
    project.replace(GATE, '"$BASE"', '"${{ github.head_ref }}"')
    assert "untrusted" in project.run(actionlint / "actionlint", env=env, code=1).out


def test_a_new_pin_spares_an_edited_workflow(project):
    install(project)
    project.append(GATE, "# mine\n")
    edited = project.read(GATE)
    assert "left as it is" in install(project, rev="v2").out
    assert project.read(GATE) == edited
    assert f'"git+{URL}@v2"' in project.read(".github/workflows/evalgit-rerun.yml")


@pytest.mark.parametrize("url", ["evalgit", "https://token@example.invalid/e", URL + "${{ x }}"])
def test_a_bad_source_changes_nothing(project, url):
    assert "--repo" in install(project, url, code=2).err
    assert not (project.root / ".github").exists()
    assert not (project.root / ".git/hooks/pre-push").exists()


def test_an_unknown_source_is_an_error(project):
    assert "--repo URL --rev" in project.evalgit("install", "--ci", "github", code=2).err


@pytest.mark.slow
def test_the_gates_of_the_workflows_run(green):
    install(green)

    def play(workflow, job, start, code):
        steps = yaml.safe_load(green.read(workflow))["jobs"][job]["steps"]
        (script,) = [step["run"] for step in steps if step.get("name", "").startswith(start)]
        env = {"BASE": base, "PATH": f"{Path(EVALGIT).parent}:{green.machine.env['PATH']}"}
        return green.run("bash", "-ec", script, env=env, code=code).out

    base, rerun = green.head(), ".github/workflows/evalgit-rerun.yml"
    play(GATE, "gate", "Gate", 0)
    play(rerun, "verdict", "Gate", 0)
    green.replace("rules.md", "30 days", "a week")
    green.record(code=1)
    assert "::error file=" in play(GATE, "gate", "Gate", 1)
    assert "::error file=" in play(rerun, "verdict", "Gate", 1)
