"""The question before spending, on a real terminal."""

import os
import pty
from contextlib import suppress

import pytest

from tests.support.model_apis import ModelServer, config
from tests.support.subjects import case


def on_terminal(project, typed, *arguments):
    ours, theirs = pty.openpty()
    running = project.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed)
    shown = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error.
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return running.wait(), shown.decode()


@pytest.mark.parametrize(
    ("typed", "options", "spends"),
    [(b"y\n", [], True), (b"n\n", [], False), (b"\n", [], False), (b"n\n", ["--yes"], True)],
)
def test_nothing_is_spent_without_a_yes(project, typed, options, spends):
    with ModelServer("openai") as server:
        project.write("Eval/config.yaml", config(subject=server.settings()))
        project.cases(case("one"))
        project.commit()
        code, shown = on_terminal(project, typed, "run", *options)
    assert "1 model call" in shown and "$OPENAI_API_KEY" in shown
    assert ("Go ahead?" in shown) == (not options)
    assert (code, len(server.requests), len(project.reports())) == (
        (0, 1, 1) if spends else (2, 0, 0)
    )
