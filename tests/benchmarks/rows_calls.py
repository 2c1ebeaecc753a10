"""`run` when the time is the model's: 200 calls of 100 ms at 16 jobs."""

import math
import shutil
import time

from tests.benchmarks.harness import Timing, drop_cache
from tests.benchmarks.projects import keyword_project
from tests.support.model_apis import ModelServer, config

CALLS, JOBS, SECONDS = 200, 16, 0.1
IDEAL = Timing(math.ceil(CALLS / JOBS) * SECONDS * 1000, 0, "")
SLOW_ECHO = f"import time\n\ndef answer(prompt):\n    time.sleep({SECONDS})\n    return prompt\n"


def measure(bench):
    project = keyword_project(bench, "calls", CALLS)
    project.write("bot.py", SLOW_ECHO)
    _time(bench, project, "python subject")
    with ModelServer("openai", _slow_echo) as server:
        project.write("Eval/config.yaml", config(subject=server.settings(inputs=["prompts/"])))
        _time(bench, project, "openai provider")


def _slow_echo(request):
    time.sleep(SECONDS)
    return request.prompt


def _time(bench, project, name):
    def forget():
        drop_cache(project)
        shutil.rmtree(project.root / "Eval/EvalHistory", ignore_errors=True)

    project.commit()
    timing = bench.time(project, "evalgit", "run", f"--jobs={JOBS}", before=forget, runs=5)
    assert f"{CALLS} passed" in timing.output, timing.output
    bench.row(f"run, {CALLS} calls of 100 ms at {JOBS} jobs, {name}", timing, IDEAL, 1.25)
