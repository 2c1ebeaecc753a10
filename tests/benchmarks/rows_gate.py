"""The gate and the git hooks: 200 cases and 1,000 reports."""

from tests.benchmarks.harness import drop_cache
from tests.benchmarks.projects import add_old_reports, keyword_project


def measure(bench):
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
                ("no cache", 2, lambda project=project: drop_cache(project)),
            ):
                options = {"stdin": push, "before": before, "runs": 15}
                title = f"{name}, {state}{label}"
                bench.row_beside_no_op(title, at_most, project, "evalgit", *arguments, **options)
