"""`run` beside its peers: the same YAML-defined keyword cases on the same function."""

from tests.benchmarks import peers
from tests.benchmarks.harness import forget_runs
from tests.benchmarks.projects import keyword_project

SPEED_UPS = {100: 5, 1000: 5, 10_000: 3}


def measure(bench):
    rival = peers.PydanticEvals(bench)
    others = peers.Inspect(bench), peers.Promptfoo(bench)
    for cases, speed_up in SPEED_UPS.items():
        project = keyword_project(bench, f"run-{cases}", cases)
        ours = bench.time(project, "evalgit", "run", before=forget_runs(project), runs=5)
        peers.require_passed(ours, cases)
        again = bench.time(project, "evalgit", "run", runs=5)
        assert "Nothing to run" in again.output

        theirs = rival.time(project, cases, runs=3 if cases < 10_000 else 1)
        bench.row(f"run, {cases:,} cases, no cache", ours, theirs, 1 / speed_up, memory=0.5)
        bench.row(f"run, {cases:,} cases, nothing changed", again)
        bench.row(f"  {rival.name}", theirs, ours)
        for peer in others:
            with peers.unless_unavailable(peer):
                bench.row(f"  {peer.name}", peer.time(project, cases), ours)
