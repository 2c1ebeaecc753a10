import os
import subprocess

from evalgit.git import access

FILES = ["a/read.txt", "a/unread.txt", "b/empty", "b/gone", "b/replaced"]


def test_reads_by_any_process_show_and_can_be_forgotten(tmp_path):
    top = tmp_path / "copy"
    for path in FILES:
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_text("" if path == "b/empty" else path)
    paths = [*FILES, *access.folders_of(FILES)]
    access.set_back(str(top), paths)
    assert access.read_among(str(top), paths) == set()

    script = "cat a/read.txt b/empty; ls a; test -f a/unread.txt; mv b/gone b/replaced; : >b/new"
    subprocess.run(f"{script}; mv b/new b/replaced", shell=True, cwd=top, capture_output=True)

    read = {"a/read.txt", "a", "b/empty", "b/gone", "b/replaced"}
    assert access.read_among(str(top), paths) == read
    access.set_back(str(top), paths)
    assert access.read_among(str(top), paths) == {"b/gone"}


def test_the_probe_tells_whether_times_move_and_leaves_nothing(tmp_path, monkeypatch):
    folder = tmp_path / "probed"
    folder.mkdir()
    assert access.records_reads(str(folder)) and access.records_listings(str(folder))
    monkeypatch.setattr(access, "was_read", lambda found: False)
    assert not access.records_reads(str(folder))
    assert os.listdir(folder) == []
