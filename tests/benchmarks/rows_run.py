"""`run` beside pydantic-evals: the same YAML-defined keyword cases on the same function."""

import shutil

from tests.benchmarks.harness import drop_cache
from tests.benchmarks.projects import keyword_project, questions

PEER = """\
import bot
from pydantic_evals import Dataset

report = Dataset[str, str, None].from_file("peer.yaml").evaluate_sync(
    bot.answer, max_concurrency=16, progress=False
)
print(sum(all(check.value for check in case.assertions.values()) for case in report.cases))
"""


def measure(bench):
    python = bench.environment("pydantic-evals-2.85.0", "pydantic-evals==2.85.0") / "python"
    for cases, speed_up in ((100, 5), (1000, 5), (10_000, 3)):
        project = keyword_project(bench, f"run-{cases}", cases)
        entries = (
            f"- name: {name}\n  inputs: {prompt}\n  evaluators:\n  - Contains: {word}\n"
            for name, prompt, word in questions(cases)
        )
        project.write("peer.yaml", "name: peer\ncases:\n" + "".join(entries))
        peer = bench.time(project, python, "-c", PEER, runs=3)
        assert peer.output.split()[-1] == str(cases), peer.output
        bench.row(f"pydantic-evals, {cases:,} cases", peer)

        def forget(project=project):
            drop_cache(project)
            shutil.rmtree(project.root / "Eval/EvalHistory", ignore_errors=True)

        ours = bench.time(project, "evalgit", "run", before=forget, runs=5)
        assert f"{cases:,} passed" in ours.output, ours.output
        bench.row(f"run, {cases:,} cases, no cache", ours, peer, 1 / speed_up)
        again = bench.time(project, "evalgit", "run", runs=5)
        assert "Nothing to run" in again.output
        bench.row(f"run, {cases:,} cases, nothing changed", again)
