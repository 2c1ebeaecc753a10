"""Twenty trials of Claude Code on an instant model, two at a time, beside the bare CLI."""

import json
import os
import resource
import shlex

from tests.benchmarks.harness import forget_runs
from tests.benchmarks.projects import add_files
from tests.support.agent_clis import MODELS, headless, install_agents, point_at
from tests.support.agent_servers import ModelServer, Say
from tests.support.installs import with_node

TRIALS, JOBS = 20, 2
PEER = (
    *("claude", "plugin", "eval", "shop", "--trust-plugin", "--no-publish", "--ablation", "none"),
    *("--runs", "1", "-j", str(JOBS), "--model", MODELS["claude"]),
)


def measure(bench, runs=3):
    machine = bench.machine
    machine.env["PATH"] += f":{install_agents(with_node(os.environ, oldest=(20,)))}"
    with ModelServer("claude") as server:
        point_at(server, machine)

        def time(name, project, argv, against=None, at_most=None, runs=runs):
            def before():
                forget_runs(project)()
                server.play(*[Say("Ready.")] * 2 * TRIALS)

            started = _cpu_seconds()
            timing = bench.time(project, *argv, before=before, runs=runs, warm_up=False)
            cpu = (_cpu_seconds() - started) / runs
            assert len(server.requests) == TRIALS, (len(server.requests), timing.output)
            bench.row(f"{name} (CPU: {cpu:.1f} s)", timing, against, at_most)
            return timing

        ours = "evalgit", "run", f"--jobs={JOBS}"
        for files, at_most in ((10, 1.2), (20_000, 2)):
            project = _project(machine, files)
            one = f"echo Hello | {shlex.join(headless('claude', project.root))}"
            argv = "sh", "-c", f"seq {TRIALS} | xargs -n 1 -P {JOBS} sh -c {shlex.quote(one)}"
            bare = time(f"the bare CLI, {files:,} files", project, argv)
            time("  run, the first time", project, ours, bare, runs=1)
            time("  run", project, ours, bare, at_most)
            time("  claude plugin eval", project, PEER, bare)


def _project(machine, files):
    project = machine.project(f"agents-{files}")
    add_files(project, files)
    project.write(".gitignore", "shop/evals/results/\n")
    # `claude plugin eval` refuses a plugin of 20,000 files, so it has a folder of its own.
    project.write("shop/.claude-plugin/plugin.json", json.dumps({"name": "shop"}))
    subject = {"agent": "claude", "model": MODELS["claude"], "plugins": ["shop"]}
    project.write("Eval/config.yaml", json.dumps({"subject": subject, "trials": 1}))
    for number in range(TRIALS):
        prompt = f"Are you ready for order {number}?"
        case = f"id: case-{number}\nprompt: {prompt}\nexpected_response_contains: [Ready.]\n"
        project.write(f"Eval/cases/case-{number}.yaml", case)
        project.write(f"shop/evals/case-{number}/prompt.md", prompt)
        grader = "---\ntype: regex\npattern: Ready\n---\n"
        project.write(f"shop/evals/case-{number}/graders/ready.md", grader)
    project.evalgit("validate", "--stamp")
    project.commit()
    return project


def _cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
