"""`log`, `diff` and `report` on 10,000 commits, with 200 cases and 1,000 reports."""

import subprocess

from tests.benchmarks.harness import drop_cache
from tests.benchmarks.projects import add_old_reports, keyword_project

_RECORDED_RUNS = 5


def measure(bench, commits=10_000, reports=1000):
    unit = bench.no_op
    project = long_history(bench, commits, reports)
    page = bench.folder / "report.html"
    for name, arguments in (
        ("log -n 50", ("log", "-n", "50")),
        ("diff", ("diff", "HEAD~50")),
        ("report", ("report", "--out", page)),
    ):
        for state, before in (("cold", lambda: drop_cache(project)), ("warm", None)):
            timing = bench.time(project, "evalgit", *arguments, before=before, runs=5)
            bench.row(f"{name}, {commits:,} commits, {state}", timing, unit, 5)


def long_history(bench, commits, reports):
    """Every commit has a tree of its own, and the last 50 hold real edits and runs."""
    project = keyword_project(bench, "history", 200)
    project.evalgit("run")
    add_old_reports(project, reports - 1)
    _import_commits(project, commits - 10 * _RECORDED_RUNS, project.reports())
    for number in range(10 * _RECORDED_RUNS):
        project.append("prompts/0.md" if number % 10 == 7 else "src/0.py", f"# {number}\n")
        if number % 10 == 9:
            project.evalgit("run")
        project.commit(f"Recent change {number}")
    project.git("gc", "-q")
    return project


def _import_commits(project, commits, reports):
    stream = []
    for number in range(commits):
        stream.append(b"commit refs/heads/main\n")
        stream.append(b"committer Test <test@example.invalid> %d +0000\n" % (1.7e9 + number * 600))
        stream.append(_data(b"Change %d" % number))
        if not number:
            stream.append(b"from %s\n" % project.head().encode())
        stream.append(b"M 100644 inline src/%d.py\n" % (number % 100) + _data(b"%d\n" % number))
        share = slice(number * len(reports) // commits, (number + 1) * len(reports) // commits)
        for report in reports[share]:
            stream.append(b"M 100644 inline Eval/EvalHistory/%s\n" % report.name.encode())
            stream.append(_data(report.read_bytes()))
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        input=b"".join(stream),
        cwd=project.root,
        env=project.environment(),
        check=True,
    )
    project.git("reset", "-q", "--hard")


def _data(content):
    return b"data %d\n%s\n" % (len(content), content)
