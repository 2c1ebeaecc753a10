"""Store what this release's real commands write: `python -m tests.stored.make NAME`."""

import json
import os
import sys
import tempfile
from pathlib import Path

import yaml

from tests.stored import ENDING, HERE, STATES
from tests.support.boards import CHALLENGES, SUBJECT, make_board
from tests.support.judges import JUDGE, script_judge
from tests.support.project import Machine
from tests.support.terminal import Terminal

BOT = """\
import json, pathlib, sys
home = pathlib.Path.home()
with open(home / "calls", "a") as log:
    log.write(sys.stdin.read().replace("\\n", " ") + "\\n")
text = "No idea." if (home / "outage").exists() else open("rules.md").read()
text += open("lib/signature.txt").read()
steps = [{"tool": "Read", "input": {"path": "rules.md"}}]
print(json.dumps({"response": text, "trajectory": steps, "retrieved": ["faq", "returns"]}))
"""
RULES = "# Rules\n\n- R1: Goods return within 30 days.\n- R2: Standard shipping is free.\n"
CONFIG = """\
subject:
  command: python3 bot.py
  output: json
  inputs: [rules.md]
judge:
  command: python3 judge.py
jobs: 1
gate:
  warn_only: [wip/*]
"""
GOLDEN_SET = """\
version: 2
cases:
  # The first promise that the shop made.
  - id: refund
    dimension: factual_accuracy
    prompt: Combien de jours pour un échange ?
    expected_response_contains: &days [30 days]
    expected_response_excludes: never
    expected_response_matches: ['\\d+ days']
    affected_by: [rules.R1]
    redline: true
  - id: voted
    scenario: {turns: [{input: Hello}, {input: How long do I have}]}
    expected_response_contains: *days
    trials: 3
    min_pass: 2
  - id: adaptive
    prompt: Is delivery free?
    expected_response_contains: [free]
    trials: auto
  - id: carried
    prompt: What does the FAQ say of returns?
    expected_response_contains: *days
    affected_by: [faq.md]
  - id: pinned
    verification: {file: rules.md, grep: 'R2: .*free'}
  - id: canary
    affected_by: [rules.md]
    verification:
      command: echo probed >> ~/calls; grep free rules.md
      expected_contains: shipping
      negative_command: grep free /dev/null || echo FAIL
  - id: health
    affected_by: [rules.md]
    evaluators: [runtime_health]
    verification: {command: test -s rules.md}
  - id: recall
    verification: {query: returns policy, gold: [returns], k: 2}
  - id: failing
    prompt: Do you sell gift cards?
    expected_response_contains: [gift card]
    gating: watch
  - id: retired
    prompt: Is there a catalogue?
    expected_response_contains: [catalogue]
"""
ONE_TO_A_FILE = {
    "in-order": {"expected_trajectory": ["Read rules.md"], "forbidden_trajectory": ["Bash"]},
    "exact": {"expected_trajectory": ["Read"], "trajectory_match": "exact"},
    "any-order": {"expected_trajectory": ["Grep|Read"], "trajectory_match": "any_order"},
    "judged": {"assertions": ["It says free"], "negative_example": "It costs 5."},
    "scored": {"quality_rubric": {"complete": "It says days"}, "min_score": 0.5},
    "flaky": {"expected_response_contains": ["shipping"]},
}


def record_cases(project):
    for path, text in {
        "bot.py": BOT,
        "judge.py": JUDGE,
        "rules.md": RULES,
        "faq.md": "Retruns are easy.\n",
        "lib/signature.txt": "The shop\n",
        "Eval/config.yaml": CONFIG,
        "Eval/golden_set.yaml": GOLDEN_SET,
    }.items():
        project.write(path, text)
    for name, checks in ONE_TO_A_FILE.items():
        case = {"id": name, "prompt": f"Tell me the rules ({name})", **checks}
        project.write(f"Eval/cases/{name}.yaml", yaml.safe_dump(case, sort_keys=False))
    project.evalgit("validate", "--stamp")
    project.evalgit("case", "archive", "retired", "--reason", "The catalogue is gone")
    project.commit()
    outage = project.machine.home / "outage"
    outage.touch()
    project.evalgit("run", "flaky", code=1)
    outage.unlink()
    project.evalgit("run", "flaky", "--overrule", "The index was being rebuilt")
    project.evalgit("run", "--shard", "1/2")
    project.record()
    project.evalgit("scheduled", "--force")
    project.write("faq.md", "Returns are easy.\n")
    project.evalgit("carry", "carried", "--reason", "A typo")


def record_private_cases(project):
    for name, *options in (["secret"], ["idea", "--draft"], ["dropped", "--draft"]):
        asked = "--id", name, "--prompt", f"A private {name}?", "--contains", "free"
        project.evalgit("case", "add", *asked, *options)
    project.evalgit("case", "discard", "dropped")
    project.evalgit("run")


def grade_board(project):
    asked = [each for each in CHALLENGES if each["role"] == "cook"]
    make_board(project, challenges=asked, gating="gate", subject=SUBJECT | {"inputs": ["rules.md"]})
    project.evalgit("board", "run", "diner")
    with Terminal(project, "board", "annotate", "diner", ahead="y" * len(asked) + "q") as terminal:
        terminal.finish()


def decide_proposal(project):
    chats = project.machine.home / "chats"
    chats.mkdir()
    for name in ("one", "two", "three"):
        said = {"user": f"Install package {name}", "assistant": "I ran npm."}
        lines = (json.dumps({"role": role, "content": text}) + "\n" for role, text in said.items())
        (chats / f"{name}.jsonl").write_text("".join(lines))
    marks = {"goal_score": 0.2, "tool_score": 0.9, "dimension": "compliance"}
    script_judge(project, *[json.dumps({**marks, "reason": "It ran npm, not pnpm."})] * 3)
    project.evalgit("sessions", "score", "--from", chats)
    [proposal] = project.evalgit("proposals", "--json").json["proposals"]
    project.evalgit("proposals", "accept", proposal["id"], "--rule", "Install with pnpm.")


def store(project, folder):
    project.commit()
    folder.mkdir()
    verdicts = {name: project.evalgit(name, "--json") for name in ("gate", "status")}
    states = {name: done.states for name, done in verdicts.items()}
    states["code_digest"] = verdicts["gate"].json["code_digest"]
    (folder / STATES).write_text(json.dumps(states, indent=2) + "\n")
    for path in project.git("ls-files", "--cached", "--others").out.splitlines():
        target = folder / f"{path}{ENDING}"
        target.parent.mkdir(parents=True, exist_ok=True)
        # The one change: a score names its transcript by an absolute path.
        target.write_text(project.read(path).replace(str(project.machine.home), "/scratch"))


def main(name):
    if (HERE / name).exists():
        sys.exit(f"tests/stored/{name} exists, and stored files are never rewritten")
    with tempfile.TemporaryDirectory() as scratch:
        path = [Path(sys.executable).parent, *os.defpath.split(os.pathsep)]
        project = Machine(Path(scratch).resolve(), path).project("shop")
        for step in (record_cases, record_private_cases, grade_board, decide_proposal):
            step(project)
        store(project, HERE / name)


if __name__ == "__main__":
    main(*sys.argv[1:])
