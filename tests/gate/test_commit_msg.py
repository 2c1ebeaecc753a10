import re

import pytest


@pytest.fixture
def hooked(green):
    green.evalgit("install")
    return green


def message(project):
    return project.git("log", "-1", "--format=%B").out.strip()


def test_the_trailer_is_of_the_committed_tree_and_replaces_only_its_own(hooked):
    hooked.append("rules.md", "More.\n")
    secret = {"id": "hush", "prompt": "Any goods?", "expected_response_contains": ["plenty"]}
    hooked.cases(secret, path="Eval/golden_set.private.yaml")
    hooked.git("commit", "--allow-empty", "-m", "fix: it", "-m", "Eval-Weakened: a: why")
    start = "fix: it\n\nEval-Weakened: a: why\nEval: "
    assert re.fullmatch(start + "green 2/2 [0-9a-f]{8}", message(hooked))
    hooked.git("commit", "-av", "--amend", env={"GIT_EDITOR": "true"})
    assert re.fullmatch(start + "blocked 2 stale of 2 [0-9a-f]{8}", message(hooked))


@pytest.mark.parametrize(
    "setting", ["a.b=c", "core.commentChar=;", "core.commentChar=auto", "commit.template=form"]
)
def test_an_unwritten_message_still_aborts(hooked, setting):
    hooked.write("form", "Subject\n\n# Say why.\nTicket:\n")
    hooked.append("rules.md", "More.\n")
    done = hooked.git("-c", setting, "commit", "-avs", env={"GIT_EDITOR": "true"}, code=1)
    assert "Aborting commit" in done.err


def test_it_never_blocks(hooked):
    (hooked.root / ".git/hooks/pre-commit").unlink()
    hooked.write("Eval/golden_set.yaml", "cases: [")
    assert "no Eval trailer" in hooked.commit("Break\n\nEval: green 2/2 0123abcd").err
    assert message(hooked) == "Break"
    hooked.write(".git/broken", "#!/bin/sh\nexit 127\n").chmod(0o755)
    hooked.git("config", "evalgit.command", ".git/broken")
    hooked.commit("Gone")
    assert message(hooked) == "Gone"


@pytest.mark.slow
def test_run_commit_tells_what_flipped_and_what_is_uncommitted(hooked):
    hooked.replace("rules.md", "30 days", "a week")
    hooked.commit()
    hooked.evalgit("run", "--commit", code=1)
    subject = "Record evals: blocked 1 failed of 2\n\n"
    assert message(hooked).startswith(f"{subject}- refund: passed -> failed\n\nEval: blocked")
    hooked.replace("rules.md", "a week", "30 days or so")
    hooked.evalgit("run", "--commit")
    body = "- refund: failed -> passed\n\nThe results are for uncommitted changes to rules.md."
    assert message(hooked).startswith(subject + body)
