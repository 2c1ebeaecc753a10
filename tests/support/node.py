"""Node with npm, for the agent CLIs: the machine's own, or conda-forge's build in .cache/."""

import os
import re
import shutil
import subprocess

import pytest

from evalgit.base.files import locked

OLDEST = 20  # Gemini CLI needs it.
_PACKAGE = "nodejs=22"


def node_path(environment, cache):
    """A PATH on which `node` is new enough, and that has `npm`."""
    path = environment["PATH"]
    if shutil.which("npm", path=path) and _major_version(environment) >= OLDEST:
        return path
    folder = cache / "node"
    folder.mkdir(parents=True, exist_ok=True)
    with locked(str(folder)):
        if not (folder / "complete").exists():
            _install(folder, environment)
            (folder / "complete").touch()
    return f"{folder}/env/bin{os.pathsep}{path}"


def _major_version(environment):
    if not (node := shutil.which("node", path=environment["PATH"])):
        return 0
    said = subprocess.run([node, "--version"], env=environment, capture_output=True, text=True)
    return int(found[1]) if (found := re.match(r"v(\d+)", said.stdout)) else 0


def _install(folder, environment):
    if not (micromamba := shutil.which("micromamba", path=environment["PATH"])):
        pytest.fail(
            f"the tests of the agent CLIs need Node {OLDEST} or later and npm on PATH. Install "
            "them, or install micromamba, with which the tests put their own Node in .cache/",
            pytrace=False,
        )
    shutil.rmtree(folder / "env", ignore_errors=True)  # An install that was cut short.
    create = [micromamba, "create", "-yq", "-r", folder, "-p", folder / "env"]
    subprocess.run([*create, "-c", "conda-forge", _PACKAGE], env=environment, check=True)
