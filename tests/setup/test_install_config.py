"""`install --pre-commit` changes no byte of the framework's config but its own lines."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pre_commit.clientlib import load_config

from evalgit.gate.hooks.framework import CONFIG
from evalgit.setup.install.framework_config import entry_for, with_entry, without_entry

THEIRS = "{repo: meta, hooks: [{id: identity}]}"
CONFIGS = {
    "comments": f"# é\n---\nfail_fast: yes  # why\nrepos:  # all\n  # first\n  - {THEIRS}\n# end\n",
    "no indent, no last newline": f"repos:\n-   {THEIRS}",
    "BOM and CRLF": f"\ufeffrepos:\r\n    - {THEIRS}\r\nci: {{}}\r\n",
    "empty list": "repos: []\n",
    "no list": "repos:\nfail_fast: true\n",
    "flow": f"repos: [ {THEIRS} ]  # one line\n",
    "json": '{"repos": [{"repo": "meta", "hooks": [{"id": "identity"}]}]}',
    "own hook types": f"default_install_hook_types: [commit-msg]\nrepos: &all\n- {THEIRS}\n",
    "only a comment": "# later\n",
    "empty": "",
}


def ids(project):
    config = load_config(str(project.root / CONFIG))
    return [hook["id"] for source in config["repos"] for hook in source["hooks"]]


@pytest.mark.parametrize("style", CONFIGS)
@pytest.mark.two_variants
def test_the_framework_reads_the_edit_and_uninstall_undoes_it(project, style):
    original = CONFIGS[style]
    project.write(CONFIG, original.encode())
    project.evalgit("install", "--pre-commit")
    edited = project.read(CONFIG)
    theirs = ["identity"] if "identity" in original else []
    assert ids(project) == ["evalgit-validate", "evalgit-gate", *theirs]
    assert "\r" not in original or edited.count("\r\n") == edited.count("\n")
    project.evalgit("install", "--pre-commit")
    assert project.read(CONFIG) == edited
    project.evalgit("uninstall")
    assert project.read(CONFIG) == original


@given(
    comments=st.lists(st.text("ab é😀#:-[{", max_size=8), min_size=4, max_size=4),
    margin=st.integers(0, 2),
    indent=st.integers(0, 4),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_any_block_layout_is_kept(comments, margin, indent, newline):
    top, side, inner, end = (f"#{comment}" for comment in comments)
    item = " " * (margin + indent) + f"- {THEIRS}"
    text = newline.join([top, " " * margin + f"repos: {side}", inner, item, end])
    entry = entry_for("https://example.invalid/evalgit", "1234567")
    edited = with_entry(text, entry)
    assert yaml.safe_load(edited)["repos"] == [entry, yaml.safe_load(THEIRS)]
    assert without_entry(edited) == text


def test_a_new_config_has_no_path_of_this_machine_and_goes_again(project):
    project.evalgit("install", "--pre-commit")
    assert ids(project) == ["evalgit-validate", "evalgit-gate"]
    assert "/" not in project.read(CONFIG)
    project.evalgit("uninstall")
    assert not (project.root / CONFIG).exists()


def test_hooks_added_later_survive_uninstall(project):
    project.evalgit("install", "--pre-commit")
    project.append(CONFIG, f"  - {THEIRS}\n")
    project.evalgit("uninstall")
    assert ids(project) == ["identity"]


def test_a_hook_put_between_the_markers_is_not_deleted(project):
    project.evalgit("install", "--pre-commit")
    project.replace(CONFIG, "  - repo: local", f"  - {THEIRS}\n  - repo: local")
    assert "by hand" in project.evalgit("uninstall").out
    assert "identity" in ids(project)


@pytest.mark.parametrize("text", ["repos: [", "- a\n", "x: &x []\nrepos: *x\n", "repos: 3\n"])
def test_a_config_that_cannot_be_edited_is_named_and_untouched(project, text):
    project.write(CONFIG, text)
    assert CONFIG in project.evalgit("install", "--pre-commit", code=2).err
    assert project.read(CONFIG) == text


def test_a_source_needs_its_revision(project):
    assert "--rev" in project.evalgit("install", "--pre-commit", "--repo", "x", code=2).err
