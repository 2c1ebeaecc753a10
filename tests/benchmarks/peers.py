"""Other eval tools, each installed apart, on the same keyword cases and the same subject."""

import json
import os
import re
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.benchmarks.projects import questions
from tests.support.installs import Unavailable, installed_once, npm_install, with_node

JOBS = 16

PYDANTIC_EVALS = f"""\
import bot
from pydantic_evals import Dataset

report = Dataset[str, str, None].from_file("peer.yaml").evaluate_sync(
    bot.answer, max_concurrency={JOBS}, progress=False
)
passed = sum(all(check.value for check in case.assertions.values()) for case in report.cases)
print(passed, "passed")
"""
INSPECT = f"""\
import os, anyio, bot, yaml
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

@solver
def ask():
    async def solve(state, generate):
        state.output.completion = await anyio.to_thread.run_sync(bot.answer, state.input_text)
        return state
    return solve

samples = [Sample(**case) for case in yaml.load(open("peer.yaml"), yaml.CSafeLoader)]
[log] = eval(Task(samples, solver=ask(), scorer=includes()), model=None, max_samples={JOBS},
             log_dir=os.path.expanduser("~/inspect-logs"), display="none")
[score] = log.results.scores
print(round(score.metrics["accuracy"].value * score.scored_samples), "passed")
"""
PROMPTFOO_PROVIDER = """\
import bot

def call_api(prompt, options, context):
    return {"output": bot.answer(prompt)}
"""
PROMPTFOO_NODE = (22, 22)
PROMPTFOO_OFF = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")


class Peer:
    """`time` writes the peer's own form of the cases, runs it, and checks that all passed."""

    def __init__(self, bench):
        self.bench = bench
        self.is_warm = False

    def _time(self, project, cases, *argv, runs, env=None):
        with _dead_end() as proxy:
            env = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1"} | (env or {})
            timing = self.bench.time(project, *argv, runs=runs, env=env, warm_up=not self.is_warm)
        self.is_warm = True
        require_passed(timing, cases)
        return timing


class PydanticEvals(Peer):
    name = "pydantic-evals 2.85.0"

    def time(self, project, cases, runs=1):
        folder = self.bench.environment("bench-pydantic-evals-2.85.0", "pydantic-evals==2.85.0")
        entries = (
            f"- name: {name}\n  inputs: {prompt}\n  evaluators:\n  - Contains: {word}\n"
            for name, prompt, word in questions(cases)
        )
        project.write("peer.yaml", "name: peer\ncases:\n" + "".join(entries))
        return self._time(project, cases, folder / "python", "-c", PYDANTIC_EVALS, runs=runs)


class Inspect(Peer):
    name = "Inspect 0.3.299"

    def time(self, project, cases, runs=1):
        folder = self.bench.environment("inspect-0.3.299", "inspect_ai==0.3.299")
        entries = (
            f"- id: {name}\n  input: {prompt}\n  target: {word}\n"
            for name, prompt, word in questions(cases)
        )
        project.write("peer.yaml", "".join(entries))
        return self._time(project, cases, folder / "python", "-c", INSPECT, runs=runs)


class Promptfoo(Peer):
    name = "promptfoo 0.126.0"

    def time(self, project, cases, runs=1, *, server=None, cache=False):
        """It asks `bot.answer`, or else an OpenAI `server`."""
        node, script = _promptfoo()
        provider = {"id": "file://peer_provider.py"}
        if server:
            url = server.settings()["base_url"]
            provider = {"id": "openai:chat:test-model", "config": {"apiBaseUrl": url}}
        entries = (
            f"- vars:\n    text: {prompt}\n  assert:\n  - type: contains\n    value: {word}\n"
            for _, prompt, word in questions(cases)
        )
        head = f"prompts: ['{{{{text}}}}']\nproviders: [{json.dumps(provider)}]\ntests:\n"
        project.write("peer.yaml", head + "".join(entries))
        project.write("peer_provider.py", PROMPTFOO_PROVIDER)
        options = ["--no-table", "--no-progress-bar", "--no-share"] + ["--no-cache"] * (not cache)
        argv = (node, script, "eval", "-c", "peer.yaml", "-j", JOBS, *options)
        env = {f"PROMPTFOO_DISABLE_{name}": "1" for name in PROMPTFOO_OFF}
        return self._time(project, cases, *argv, runs=runs, env=env)


def require_passed(timing, cases):
    counts = re.findall(r"(\d[\d,]*) passed", timing.output)
    assert {int(count.replace(",", "")) for count in counts} == {cases}, timing.output


@contextmanager
def unless_unavailable(peer):
    try:
        yield
    except Unavailable as reason:
        print(f"  {peer.name}: SKIPPED, {reason}")


class _Refusal(BaseHTTPRequestHandler):
    """Having no methods, it answers 501 to every request."""

    def log_message(self, *_):
        pass


@contextmanager
def _dead_end():
    """A proxy that forwards nothing. With telemetry off, promptfoo still reports that it is off."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Refusal) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _promptfoo():
    """A Node that can run it, and its script."""
    environment = with_node(os.environ, PROMPTFOO_NODE)
    folder = installed_once(
        "bench-promptfoo-0.126.0",
        lambda to: npm_install(to, environment, "--ignore-scripts", "promptfoo@0.126.0"),
    )
    node = shutil.which("node", path=environment["PATH"])
    return node, folder / "node_modules/promptfoo/dist/src/entrypoint.js"
