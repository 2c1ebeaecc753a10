import gc
import os
import shutil
import sys
import venv
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.forking import forking_evalgit
from tests.support.prepared import Prepared
from tests.support.project import EVALGIT, Machine, Project

pytest_plugins = ["tests.support.agent_clis", "tests.support.packaging", "tests.support.selection"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# What the test set-up downloads with, before any test replaces the environment.
OUTER_ENVIRONMENT = dict(os.environ)
_NEVER_BORROWED = {"claude", "codex", "gemini", "evalgit", "pre-commit", "node", "npm", "npx"}


def pytest_configure():
    gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()  # Every full collection would otherwise walk all the modules and tests.


@pytest.fixture(scope="session")
def outer_environment():
    return OUTER_ENVIRONMENT


@pytest.fixture(scope="session")
def system_tools(tmp_path_factory):
    """A folder of the system's programs, with no agent CLI, no Node and no evalgit among them."""
    folder = tmp_path_factory.mktemp("tools")
    found = {"git": shutil.which("git", path=OUTER_ENVIRONMENT["PATH"])}
    found["python3"] = os.path.realpath(sys.executable)
    for directory in ("/usr/bin", "/bin"):
        for name in os.listdir(directory):
            if name not in _NEVER_BORROWED:
                found.setdefault(name, os.path.join(directory, name))
    for name, target in found.items():
        if target:
            (folder / name).symlink_to(target)
    return folder


@pytest.fixture(scope="session")
def plain_python(tmp_path_factory):
    """A folder with a `python3` that has no packages, as a user's subject would not have ours."""
    folder = tmp_path_factory.mktemp("python")
    venv.create(folder, symlinks=True)
    return folder / "bin"


@pytest.fixture(scope="session")
def quick_evalgit():
    with forking_evalgit() as command:
        yield command


@pytest.fixture(scope="session")
def prepared():
    return Prepared()


@pytest.fixture(autouse=True)
def machine(request, tmp_path, system_tools, plain_python, quick_evalgit, monkeypatch):
    """A scratch HOME and an environment built from nothing, for this process and its children."""
    # A forked process would not be inside an agent's sandbox.
    is_fresh = "use_agent" in request.fixturenames or request.node.get_closest_marker("fresh")
    evalgit = Path(EVALGIT) if is_fresh else quick_evalgit
    path = dict.fromkeys([plain_python, evalgit.parent, Path(sys.executable).parent, system_tools])
    scratch = Machine(tmp_path, path, evalgit)
    for name in list(os.environ):
        if name != "PYTEST_CURRENT_TEST":
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return scratch


@pytest.fixture
def project(machine):
    """An empty repository."""
    return machine.project()


@pytest.fixture
def shop(project, prepared):
    """A committed project with a subject and two cases, none of which has run."""
    return prepared(project, Project.with_shop)


@pytest.fixture
def green(shop, prepared):
    """The shop, with passing evidence committed."""
    return prepared(shop, Project.record)
