import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgit.git import access, mirror
from evalgit.git.mirror import Contents, Mirror


def held(top):
    found = {}
    for folder, folders, files in os.walk(top):
        for path in (Path(folder, name) for name in folders + files):
            content = os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_text()
            found[str(path.relative_to(top))] = content
    return found


def test_a_second_sync_copies_only_what_changed_on_either_side(tmp_path, monkeypatch):
    monkeypatch.setattr(mirror, "_SETTLED_NS", -(10**9))
    for name in "abcd":
        (tmp_path / name).write_text(name)
    contents = Contents({f"in/{name}": str(tmp_path / name) for name in "abcd"}, {})
    first = Mirror(str(tmp_path), "project")
    assert first.sync(contents) == 4
    Path(first.top, "in/a").write_text("edited in the copy")
    Path(first.top, "in/c").read_text()
    (tmp_path / "b").write_text("edited at home")
    first.release(keep=True)

    second = Mirror(str(tmp_path), "project")
    assert second.sync(contents) == 2
    assert access.read_among(second.top, contents.files) == set()
    assert held(second.top) == {
        "in": True,
        "in/a": "a",
        "in/b": "edited at home",
        "in/c": "c",
        "in/d": "d",
    }
    second.release(keep=False)
    assert sorted(path.name for path in tmp_path.glob("evalgit-copies-*")) == []


def test_two_at_once_never_share_a_folder_and_an_abandoned_one_goes(tmp_path):
    one, other = Mirror(str(tmp_path), "project"), Mirror(str(tmp_path), "project")
    assert one.top != other.top
    other.release(keep=True)
    for each in (one, other):
        os.utime(each.slot, (0, 0))
    Mirror(str(tmp_path), "another").release(keep=False)
    assert (os.path.exists(one.slot), os.path.exists(other.slot)) == (True, False)
    one.release(keep=False)


def test_a_folder_that_others_can_write_to_is_refused(tmp_path):
    (home := tmp_path / f"evalgit-copies-{os.getuid()}").mkdir()
    home.chmod(0o777)
    with pytest.raises(PermissionError, match="not a private folder"):
        Mirror(str(tmp_path), "project")


LEAF = st.sampled_from(["one", "two", "link"])
TREE = st.dictionaries(st.sampled_from("ab"), LEAF | st.dictionaries(st.sampled_from("ab"), LEAF))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(TREE, min_size=2, max_size=4))
def test_whatever_it_held_it_comes_to_hold_what_is_asked_and_follows_no_link(trees):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "home").mkdir()
        for name in ("one", "two", "a"):
            Path(folder, "home", name).write_text(name)
        for tree in trees:
            leaves = {name: leaf for name, leaf in tree.items() if isinstance(leaf, str)}
            folders = tree.keys() - leaves.keys()
            leaves |= {f"{up}/{name}": leaf for up in folders for name, leaf in tree[up].items()}
            files = {path: leaf for path, leaf in leaves.items() if leaf != "link"}
            links = dict.fromkeys(leaves.keys() - files.keys(), f"{folder}/home")
            sources = {path: f"{folder}/home/{leaf}" for path, leaf in files.items()}
            copy = Mirror(folder, "project")
            copy.sync(Contents(sources, links, folders))
            assert held(copy.top) == files | links | dict.fromkeys(folders, True)
            copy.release(keep=True)
        assert held(f"{folder}/home") == {"one": "one", "two": "two", "a": "a"}
