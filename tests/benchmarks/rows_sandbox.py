"""Making a run's first sandbox, which builds the template, and each further one."""

from tests.benchmarks.harness import Timing
from tests.benchmarks.projects import add_files

MAKE = """
import resource, statistics, sys, time
from evalgit.git.repository import Repository
from evalgit.git.sandbox import Sandboxes
from evalgit.git.snapshot import Snapshot
from evalgit.base.processes import Processes

def timed(work):
    started = time.perf_counter()
    return work(), (time.perf_counter() - started) * 1000

sandboxes = Sandboxes(Snapshot.of_worktree(Repository()), Processes(), lambda path: False)
making = [timed(lambda: sandboxes.make().remove())[1] for _ in range(4)]
closing = timed(sandboxes.close)[1]
shift = 20 if sys.platform == "darwin" else 10
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> shift
print(peak, making[0], statistics.median(making[1:]), closing)
"""


def measure(bench):
    for count in (1000, 20_000):
        project = bench.machine.project(f"sandbox-{count}")
        add_files(project, count)
        project.commit()
        done = project.run(bench.evalgit.with_name("python"), "-c", MAKE, timeout=1800)
        peak, *times = map(float, done.out.split())
        for name, ms in zip(("first sandbox", "further sandbox", "closing"), times, strict=True):
            bench.row(f"{name}, {count:,} files", Timing(ms, peak, ""))
