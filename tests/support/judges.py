"""A judge for tests: a real command that reads the prompt and follows a script."""

import json

from tests.support.subjects import with_bot

# Each call takes the next reply of ~/replies. With none left it grades for real: a claim of
# "says WORD" holds if WORD is in the last block of material.
JUDGE = """\
import json, pathlib, re, sys, time
home = pathlib.Path.home()
prompt = sys.stdin.read()
with open(home / "judged", "a") as log:
    log.write(json.dumps(prompt) + "\\n")
script = home / "replies"
if script.exists() and (replies := json.loads(script.read_text())):
    script.write_text(json.dumps(replies[1:]))
    if replies[0] == "hang":
        time.sleep(600)
    if replies[0] != "grade":
        sys.exit(print(replies[0]))
material, _, task = prompt.rpartition(" end>>>")
text = material.rpartition(">>>\\n")[2]
holds = [word in text for word in re.findall(r"(?m)^\\d+\\. .*says (\\w+)", task)]
key, kind = ("score", float) if "criteria" in task else ("pass", bool)
verdicts = [{"id": n, key: kind(ok), "explanation": f"seen: {ok}"} for n, ok in enumerate(holds, 1)]
print(json.dumps({"verdicts": verdicts}))
"""
JUDGE_SETTINGS = "judge:\n  command: python3 judge.py\n"


def judged_prompts(project):
    log = project.machine.home / "judged"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def script_judge(project, *replies):
    (project.machine.home / "replies").write_text(json.dumps(replies))


def with_judge(project, *cases, answer="print('yes please')", settings=""):
    """Commit a command subject, a command judge and these cases."""
    project.write("judge.py", JUDGE)
    with_bot(project, answer, *cases, settings=JUDGE_SETTINGS + settings)


def judged(name, *assertions, **fields):
    return {"id": name, "prompt": name, "assertions": list(assertions or ["says yes"]), **fields}
