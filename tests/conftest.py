import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.project import Machine

pytest_plugins = ["tests.support.packaging", "tests.support.agent_clis"]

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
_NEVER_BORROWED = {"claude", "codex", "gemini", "evalgit", "pre-commit"}


@pytest.fixture(scope="session")
def outer_environment():
    return OUTER_ENVIRONMENT


@pytest.fixture(scope="session")
def system_tools(tmp_path_factory):
    """A folder of the system's programs, with no agent CLI and no evalgit among them."""
    folder = tmp_path_factory.mktemp("tools")
    found = {
        name: shutil.which(name, path=OUTER_ENVIRONMENT["PATH"]) for name in ("git", "node", "npm")
    }
    found["python3"] = os.path.realpath(sys.executable)
    for directory in ("/usr/bin", "/bin"):
        for name in os.listdir(directory):
            if name not in _NEVER_BORROWED:
                found.setdefault(name, os.path.join(directory, name))
    for name, target in found.items():
        if target:
            (folder / name).symlink_to(target)
    return folder


@pytest.fixture(autouse=True)
def machine(tmp_path, system_tools, monkeypatch):
    """A scratch HOME and an environment built from nothing, for this process and its children."""
    scratch = Machine(tmp_path, [Path(sys.executable).parent, system_tools])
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
def shop(project):
    """A committed project with a subject and two cases, none of which has run."""
    return project.with_shop()


@pytest.fixture
def green(shop):
    """The shop, with passing evidence committed."""
    shop.record()
    return shop
