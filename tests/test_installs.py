"""How the test set-up picks its Node."""

import pytest

from tests.support.installs import Unavailable, with_node


def machine_with(project, version, *programs):
    for name in programs:
        project.write(f"bin/{name}", f"#!/bin/sh\necho {version}\n").chmod(0o755)
    return {"PATH": str(project.root / "bin")}


def test_a_suitable_node_is_used_as_it_is(project):
    environment = machine_with(project, "v20.0.0", "node", "npm")
    assert with_node(environment, (20,), project.root) == environment


@pytest.mark.parametrize("found", [("v18.19.0", "node", "npm"), ("v22.1.0", "node"), ("", "npm")])
def test_with_no_node_and_no_installer_it_says_what_to_install(project, found):
    with pytest.raises(Unavailable, match=r"Node 20 or later and npm .* micromamba"):
        with_node(machine_with(project, *found), (20,), project.root)
