"""Programs in a sandbox find the project's packages, and cannot harm them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evalgit.base.errors import TrialError
from evalgit.base.processes import Processes
from evalgit.evidence.harness import Harness
from evalgit.git.repository import Repository
from evalgit.git.sandbox import Sandboxes
from evalgit.git.snapshot import Snapshot
from evalgit.suite.layout import is_withheld
from evalgit.suite.staging import Stage
from tests.support.agent_clis import AGENTS, MODELS
from tests.support.agent_servers import Say, Shell
from tests.support.installs import installed_once

PYPROJECT = """\
[project]
name = "shop"
version = "1"
dependencies = ["iniconfig"]
scripts = {{shop = "shop:main"}}
[build-system]
requires = ["{}"]
build-backend = "{}"
"""


@pytest.fixture
def open_with(project):
    opened = []

    def make(*names):
        snapshot = Snapshot.of_worktree(Repository(str(project.root)))
        harness = Harness(snapshot, Stage("claude", dependencies=names))
        opened.append(Sandboxes(snapshot, Processes(), is_withheld, contents=harness))
        return opened[-1]

    project.write(".gitignore", ".venv\nnode_modules\n*.egg-info\n__pycache__\n")
    project.write("shop/__init__.py", "def main():\n    print('checkout')\n")
    yield make
    for sandboxes in opened:
        sandboxes.close()


def shell(sandbox, command, environment):
    env = sandbox.environment({**environment, "PYTHONDONTWRITEBYTECODE": "1"})
    done = subprocess.run(command, shell=True, cwd=sandbox.root, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()


def fingerprint(folder):
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes()
        for path in folder.rglob("*")
    }


def edit(sandbox):
    Path(sandbox.root, "shop/__init__.py").write_text("def main():\n    print('sandbox')\n")


def test_a_venv_runs_the_sandboxs_code_and_the_original_is_left_alone(project, machine, open_with):
    venv = project.root / ".venv"
    project.run(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{project.root}\n")
    (outside := machine.folder / "cache").mkdir()
    (outside / "__init__.py").write_text("NAME = 'library'\n")
    (outside / "up").symlink_to(machine.folder)
    (packages / "library").symlink_to(outside)
    script = f"#!{venv}/bin/python\nimport shop, library\nshop.main()\nprint(library.NAME)\n"
    project.write(".venv/bin/shop", script).chmod(0o755)
    before = fingerprint(venv), fingerprint(outside)
    activated = machine.env | {"PATH": f"{venv}/bin:{machine.env['PATH']}"}
    sandboxes = open_with(".venv")
    harms = "for f in $(find -L .venv/lib -name '*.py'); do echo 0/0 >> $f; done", "rm -rf .venv"
    for harm in (*harms, "true"):
        sandbox = sandboxes.make()
        assert shell(sandbox, "git status --porcelain", activated) == []
        edit(sandbox)
        assert shell(sandbox, "cd / && shop", activated) == ["sandbox", "library"]
        assert shell(sandbox, f"{harm}; command -v shop; true", activated) == (
            [] if "rm" in harm else [f"{sandbox.top}/.venv/bin/shop"]
        )
        sandbox.remove()
    assert (fingerprint(venv), fingerprint(outside)) == before


def test_what_is_withheld_stays_out_and_a_missing_folder_is_an_error(project, open_with):
    project.write("Eval/golden_set.yaml", "30 days")
    project.write("node_modules/x", "")
    (project.root / "node_modules/cases").symlink_to(project.root / "Eval")
    assert not list(Path(open_with("Eval", "node_modules").make().top).glob("**/golden_set.yaml"))
    with pytest.raises(TrialError, match=r"`dependencies` names `\.venv`, which this checkout"):
        open_with(".venv").make()


@pytest.mark.parametrize("name", ["..", "../home", "/usr", ".", ".git"])
def test_only_folders_inside_the_repository_are_taken(open_with, name):
    with pytest.raises(TrialError, match="give a folder inside the repository"):
        open_with(name).make()


@pytest.mark.parametrize(
    "agent", ["claude", *(pytest.param(each, marks=pytest.mark.exhaustive) for each in AGENTS[1:])]
)
def test_an_agent_and_its_check_use_the_copy_and_lock_files_are_bound(project, use_agent, agent):
    server = use_agent(agent)
    project.write(".gitignore", ".venv\n")
    project.write("api/uv.lock", "1")
    project.run(sys.executable, "-m", "venv", "--without-pip", "api/.venv")
    tool = project.write("api/.venv/bin/tool", f"#!/bin/sh\necho used >> {project.root}/api/log\n")
    tool.chmod(0o755)
    subject = {"agent": agent, "model": MODELS[agent], "dependencies": ["api/.venv"]}
    project.write("Eval/config.yaml", json.dumps({"subject": subject, "trials": 1}))
    case = {"id": "a", "prompt": "Run the tool.", "allowed_tools": ["Bash"]}
    check = {
        "command": "tool && test $(wc -l < api/log) = 2 && echo PASS",
        "negative_command": "test $(wc -l < api/uv.lock) = 2 || echo FAIL",
    }
    project.write("Eval/cases/a.yaml", json.dumps(case | {"verification": check}))
    project.evalgit("validate", "--stamp")
    project.commit()
    server.play(Shell("tool"), Say("Done."))
    project.evalgit("run")
    assert not (project.root / "api/log").exists()
    project.write("api/uv.lock", "2")
    assert "api/uv.lock" in project.evalgit("status", code=None).text


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "backend", [("setuptools", "setuptools.build_meta"), ("hatchling", "hatchling.build")]
)
def test_uv_and_pip(project, machine, open_with, outer_environment, backend):
    def install(folder):
        argv = [sys.executable, "-m", "pip", "install", "-q", "--target", folder, "uv"]
        subprocess.run(argv, env=outer_environment, check=True)

    # Packages come from the index that the person who runs the tests has chosen.
    chosen = re.compile(r"(PIP|UV)_.*(INDEX|CERT|TLS)|SSL_CERT|.*_PROXY", re.IGNORECASE)
    env = machine.env | {k: v for k, v in outer_environment.items() if chosen.match(k)}
    env |= {"UV_PYTHON_DOWNLOADS": "never", "PYTHONDONTWRITEBYTECODE": "1"}
    env["PATH"] = f"{installed_once('uv', install)}/bin:{machine.env['PATH']}"
    project.write("pyproject.toml", PYPROJECT.format(*backend))
    subprocess.run(
        "uv sync -q && uv pip install -q pip", shell=True, cwd=project.root, env=env, check=True
    )
    before = fingerprint(project.root / ".venv")
    sandboxes = open_with(".venv")
    for _ in range(2):
        edit(sandbox := sandboxes.make())
        assert (
            shell(sandbox, "shop; uv run shop; python -c 'import iniconfig'", env)
            == ["sandbox"] * 2
        )
        shell(sandbox, "pip uninstall -y iniconfig && ! python -c 'import iniconfig'", env)
        shell(
            sandbox,
            "uv sync && pip install six && echo 0/0 | tee -a .venv/lib/*/*/iniconfig/*.py",
            env,
        )
        sandbox.remove()
    assert fingerprint(project.root / ".venv") == before


@pytest.mark.exhaustive
def test_npm_workspaces(project, machine, open_with, node_environment):
    node = os.path.dirname(shutil.which("npm", path=node_environment["PATH"]))
    env = machine.env | {"PATH": f"{node}:{machine.env['PATH']}", "npm_config_offline": "true"}
    env |= {"npm_config_update_notifier": "false", "npm_config_audit": "false"}
    top = {"workspaces": ["packages/*"], "scripts": {"test": "shop && node -e 'require(`shop`)'"}}
    project.write("package.json", json.dumps(top))
    package = {"name": "shop", "version": "1.0.0", "bin": "index.js"}
    project.write("packages/shop/package.json", json.dumps(package))
    code = "#!/usr/bin/env node\nconsole.log('{}')\n"
    project.write("packages/shop/index.js", code.format("checkout"))
    project.run("npm", "install", env=env)
    before = fingerprint(project.root)
    sandbox = open_with("node_modules").make()
    Path(sandbox.root, "node_modules/shop/index.js").write_text(code.format("sandbox"))
    assert shell(sandbox, "npm test -s; shop; node packages/shop", env) == ["sandbox"] * 4
    shell(sandbox, "rm -rf node_modules/shop/ node_modules", env)
    assert fingerprint(project.root) == before
