import os

from evalgit.base import reaper
from evalgit.git.mirror import Mirror


def test_a_mirror_that_the_next_run_has_taken_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(reaper, "_DYING_SECONDS", 0)
    mirror = Mirror(str(tmp_path), "project")
    reaper._reap({os.fsencode(mirror.slot)})
    assert os.path.isdir(mirror.slot)
    mirror.release(keep=True)
    reaper._reap({os.fsencode(mirror.slot)})
    assert not os.path.exists(mirror.slot)
