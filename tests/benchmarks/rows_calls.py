"""`run` when the time is the model's: 200 calls of 100 ms at 16 jobs; then with nothing changed."""

import math
import time

from tests.benchmarks import peers
from tests.benchmarks.harness import Timing, forget_runs
from tests.benchmarks.peers import JOBS
from tests.benchmarks.projects import keyword_project
from tests.support.model_apis import ModelServer, config

CALLS, SECONDS = 200, 0.1
IDEAL = Timing(math.ceil(CALLS / JOBS) * SECONDS * 1000, 0, "")
SLOW_ECHO = f"import time\n\ndef answer(prompt):\n    time.sleep({SECONDS})\n    return prompt\n"


def measure(bench):
    project = keyword_project(bench, "calls", CALLS)
    project.write("bot.py", SLOW_ECHO)
    ours = _time(bench, project, "python subject")
    for peer in (peers.PydanticEvals(bench), peers.Inspect(bench)):
        bench.row(f"  {peer.name}", peer.time(project, CALLS), ours)

    promptfoo = peers.Promptfoo(bench)
    with ModelServer("openai", _slow_echo) as server:
        project.write("Eval/config.yaml", config(subject=server.settings(inputs=["prompts/"])))
        ours = _time(bench, project, "openai provider")
        cached = None
        with peers.unless_unavailable(promptfoo):
            bench.row(f"  {promptfoo.name}", promptfoo.time(project, CALLS, server=server), ours)
            cached = _from_cache(promptfoo, project, server)
        server.requests.clear()
        again = bench.time(project, "evalgit", "run")
        assert not server.requests, "evalgit made calls with nothing changed"
        assert f"{CALLS} of {CALLS} cases passed" in again.output, again.output
    bench.row(f"run, {CALLS} cases, nothing changed, no calls", again, cached, cached and 0.1)
    if cached:
        bench.row(f"  {promptfoo.name}, from its cache", cached, again)


def _from_cache(promptfoo, project, server):
    """Its first run that makes no call. One run does not always fill its cache."""
    for _ in range(5):
        server.requests.clear()
        timing = promptfoo.time(project, CALLS, server=server, cache=True)
        if not server.requests:
            return timing
    raise peers.Unavailable(f"its fifth run from the cache made {len(server.requests)} calls")


def _slow_echo(request):
    time.sleep(SECONDS)
    return request.prompt


def _time(bench, project, name):
    project.commit()
    command = ("evalgit", "run", f"--jobs={JOBS}")
    timing = bench.time(project, *command, before=forget_runs(project), runs=5)
    peers.require_passed(timing, CALLS)
    bench.row(f"run, {CALLS} calls of 100 ms at {JOBS} jobs, {name}", timing, IDEAL, 1.25)
    return timing
