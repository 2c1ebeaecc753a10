"""Small subjects for tests of running, and ways to wait on them."""

import subprocess
import textwrap
import time

# `home` is outside the repository, so what a subject leaves there is no input.
_PRELUDE = """\
import os, pathlib, sys, time
home = pathlib.Path.home()
prompt = sys.stdin.read()
with open(home / "calls", "a") as log:
    log.write(prompt.replace("\\n", " ")[:200] + "\\n")
"""
# Each call takes the next word of ~/script: `yes` passes, `no` fails and `503` is an error.
SCRIPTED = """
word, *rest = (home / "script").read_text().split()
(home / "script").write_text(" ".join(rest))
sys.exit("HTTP 503") if word == "503" else print(word)
"""


def case(name, **fields):
    return {"id": name, "prompt": name, "expected_response_contains": ["yes"], **fields}


def with_bot(project, body, *cases, settings=""):
    """Commit a command subject with this body, and its cases."""
    project.write("bot.py", _PRELUDE + textwrap.dedent(body))
    project.write("rules.md", "Be kind.\n")
    config = f"subject:\n  command: python3 bot.py\n  inputs: [rules.md]\n{settings}"
    project.write("Eval/config.yaml", config)
    project.cases(*(cases or [case("one")]))
    project.commit()


def run_scripted(project, script, *arguments, code):
    (project.machine.home / "script").write_text(script)
    return project.evalgit("run", "-j1", "--json", *arguments, code=code)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")
