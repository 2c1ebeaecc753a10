import os
import pty
import select

import pytest

from tests.support.subjects import case, with_bot

WAITS = """
while prompt == "slow" and not (home / "go").exists():
    time.sleep(0.01)
print("yes" if prompt == "slow" else "no")
"""


@pytest.mark.slow
def test_json_is_alone_on_stdout(shop):
    shop.write("Eval/rules.md", "Untracked, and an input.")
    done = shop.evalgit("run", "--json", "--commit")
    assert done.json["verdict"] == "green" and done.json["run"]["trials"] == {"passed": 2}
    assert "Stamped 2 new" in done.err and "Eval/rules.md" in done.err and "Committed" in done.err
    assert "nope" in shop.evalgit("run", "nope", "--json", code=2).json["error"]


@pytest.mark.slow
def test_json_is_one_document_when_the_commit_fails(shop):
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today\nexit 1\n").chmod(0o755)
    assert "not today" in shop.evalgit("run", "--json", "--commit", code=2).json["error"]
    assert set(shop.states().values()) == {"passed"}


def test_an_answer_cannot_drive_or_break_the_terminal(project):
    with_bot(project, r"sys.stdout.buffer.write(b'\x1b[2J \xe6\x97\xa5 \xff')")
    done = project.evalgit("run", code=1, env={"PYTHONIOENCODING": "ascii"})
    assert "\x1b" not in done.text and r"\u65e5" in done.out


@pytest.mark.slow
def test_the_bar_shows_a_failure_while_the_run_goes_on(project, machine):
    with_bot(project, WAITS, case("wrong"), case("slow"))
    ours, theirs = pty.openpty()
    running = project.start("run", stderr=theirs, env={"TERM": "xterm", "NO_COLOR": "1"})
    seen = b""
    try:
        while not (b"failed: wrong" in seen and b"1/2" in seen):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)
    finally:
        (machine.home / "go").touch()
    while running.poll() is None or select.select([ours], [], [], 0)[0]:
        if select.select([ours], [], [], 0.05)[0]:
            seen += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert "1 passed, 1 failed" in running.communicate()[0]
    assert seen.rfind(b"\x1b[?25h") > seen.rfind(b"\x1b[?25l")  # The cursor is back.
