"""Repositories of a chosen size."""

import json
import random
import sys

WORDS = ["refund", "invoice", "parcel", "warranty", "voucher", "account", "courier", "receipt"]
ECHO = "def answer(prompt):\n    return 'About your question: ' + prompt\n"


def questions(count):
    """(id, prompt, keyword), the same on every run."""
    rng = random.Random(count)
    for number in range(count):
        word = rng.choice(WORDS)
        yield f"case-{number}", f"What is the {word} policy for order {number}?", word


def keyword_project(bench, name, cases, *, inputs="[prompts/]", one_file=True):
    """Stamped and committed keyword cases on a Python subject, none of which has run."""
    project = bench.machine.project(name)
    project.write("bot.py", ECHO)
    for number in range(10):
        project.write(f"prompts/{number}.md", f"# Rule {number}\n")
    settings = f"subject:\n  python: bot:answer\n  interpreter: {sys.executable}\n"
    project.write("Eval/config.yaml", settings + (f"  inputs: {inputs}\n" if inputs else ""))
    entries = {
        name: f"- id: {name}\n  prompt: {prompt}\n  expected_response_contains: [{word}]\n"
        for name, prompt, word in questions(cases)
    }
    if one_file:
        project.write("Eval/golden_set.yaml", "cases:\n" + "".join(entries.values()))
    else:
        for case, entry in entries.items():
            project.write(f"Eval/cases/{case}.yaml", entry)
    project.evalgit("validate", "--stamp")
    project.commit()
    return project


def add_old_reports(project, count, full_every=10):
    """Reports on earlier content: every `full_every`th has all the cases, and the rest five."""
    rng = random.Random(count)
    template = json.loads(project.reports()[-1].read_text())
    del template["seal"]
    for number in range(count):
        results = template["cases"]
        if number % full_every:
            results = rng.sample(results, 5)
        results = [
            {**result, "digest": rng.randbytes(32).hex(), "trial": rng.randbytes(8).hex()}
            for result in results
        ]
        name = f"Eval/EvalHistory/2026-01-01_{number:06}_manual_{rng.randbytes(4).hex()}.json"
        project.write(name, json.dumps({**template, "cases": results}, separators=(",", ":")))


def add_files(project, count):
    for number in range(count):
        project.write(
            f"src/{number // 2000}/{number // 50 % 40}/file_{number}.py", b"%d\n" % number
        )
