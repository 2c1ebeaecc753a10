"""Which sandboxes outlive a run."""

import signal
import sys
from pathlib import Path

import pytest

from tests.support.model_apis import config
from tests.support.subjects import case, wait_until

# Speaks just enough of Claude Code's protocol to repeat the prompt.
AGENT = """\
import json, pathlib, sys, time
prompt = json.loads(sys.stdin.readline())["message"]["content"]
pathlib.Path("said").write_text(prompt)
if prompt.startswith("hang"):
    time.sleep(600)
print(json.dumps({"type": "assistant", "message": {"model": "m", "content": []}}))
print(json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": prompt}))
"""


def with_agent(project, *names):
    program = project.machine.folder / "agent"
    program.write_text(f"#!{sys.executable}\n{AGENT}")
    program.chmod(0o755)
    subject = {"agent": "claude", "model": "m", "executable": str(program)}
    project.write("CLAUDE.md", "Say yes.\n")
    project.write("Eval/config.yaml", config(subject=subject))
    project.cases(*map(case, names))
    project.commit()


def test_only_keep_leaves_a_sandbox_and_only_that_of_a_failure(project):
    with_agent(project, "yes", "no")
    assert project.evalgit("run", "--json", code=1).states == {"yes": "passed", "no": "failed"}
    assert not list(project.machine.tmp.iterdir())
    done = project.evalgit("run", "--all", "--keep", code=1)
    kept = Path(done.err.partition("Kept the sandbox of no: ")[2].splitlines()[0])
    assert (kept / "said").read_text() == "no"
    assert list(project.machine.tmp.glob("*/*")) == [kept]


@pytest.mark.parametrize("options", [[], ["--keep"]])
def test_ctrl_c_leaves_no_sandbox(project, options):
    with_agent(project, "hang1", "hang2")
    running = project.start("run", "-j2", *options)
    wait_until(lambda: len(list(project.machine.tmp.glob("*/project/said"))) == 2)
    running.send_signal(signal.SIGINT)
    running.communicate()
    assert running.returncode == 130 and not list(project.machine.tmp.iterdir())
