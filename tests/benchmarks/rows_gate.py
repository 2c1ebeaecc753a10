"""The gate and the git hooks: 200 cases and 1,000 reports."""

from tests.benchmarks.harness import drop_cache
from tests.benchmarks.projects import (
    add_old_reports,
    add_reports_with_used,
    keyword_project,
    shared_folder_project,
)


def measure(bench):
    _other_digests(bench)
    for label, full_every, cold in (("", 10, 1), (", every report full", 1, 2)):
        project = keyword_project(bench, f"used-{full_every}", 200)
        add_reports_with_used(project, 1000, full_every)
        _warm_and_cold(bench, project, f"gate, 50 used files{label}", 0.5, cold)
        _next_commit(bench, project, f"gate, 50 used files{label}, next commit")
    for cases in (1000, 2000):  # Twice the cases show whether it is linear.
        project = shared_folder_project(bench, cases)
        _warm_and_cold(bench, project, f"gate, {cases} cases share a folder", cases / 1000, None)


def _warm_and_cold(bench, project, title, warm, cold):
    bench.row_beside_no_op(f"{title}, warm", warm, project, "evalgit", "gate")
    options = {"before": lambda: drop_cache(project)}
    bench.row_beside_no_op(f"{title}, no cache", cold, project, "evalgit", "gate", **options)


def _next_commit(bench, project, title):
    """Each timed gate is the first on a commit that edits a used file and records its results."""

    def edit():
        project.append("lib/0/module_0.py", "# Edited\n")
        project.run(bench.evalgit, "run")
        project.commit()

    bench.row_beside_no_op(title, 0.5, project, "evalgit", "gate", before=edit, runs=5)


def _other_digests(bench):
    for label, full_every in (("", 10), (", every report full", 1)):
        project = keyword_project(bench, f"gate-{full_every}", 200)
        project.record()
        add_old_reports(project, 999, full_every)
        project.commit()
        project.git("gc", "-q")
        push = f"refs/heads/main {project.head()} refs/heads/main {project.head()}\n"
        commands = {
            "gate": ("gate",),
            "hook pre-push": ("hook", "pre-push", "origin", "url"),
            "hook pre-commit": ("hook", "pre-commit"),
        }
        for name, arguments in list(commands.items())[: 1 if label else None]:
            for state, at_most, before in (
                ("warm", 0.5, None),
                ("no cache", 2 if label else 1, lambda project=project: drop_cache(project)),
            ):
                options = {"stdin": push, "before": before, "runs": 15}
                title = f"{name}, {state}{label}"
                bench.row_beside_no_op(title, at_most, project, "evalgit", *arguments, **options)
