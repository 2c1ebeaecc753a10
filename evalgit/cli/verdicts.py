"""`status`, `gate` and `hook`."""

from typing import TYPE_CHECKING

import click

from evalgit.base.errors import FINE
from evalgit.base.terminal import say, say_json, some
from evalgit.cli import hooks
from evalgit.cli.options import format_option, json_option, junit_option
from evalgit.cli.place import current_suite
from evalgit.evidence.answers import Outcome
from evalgit.evidence.assessment import Assessment
from evalgit.gate.display import passing_watched, show_findings, show_passing_watched
from evalgit.gate.findings import Findings
from evalgit.git.snapshot import Snapshot

if TYPE_CHECKING:
    from evalgit.running.spending import Spending


@click.command()
@json_option
def status(as_json: bool) -> int:
    """Show what is stale or failing in the working tree, and why.

    It includes private cases and untracked files, runs nothing, and exits 0 even when blocked.

    \b
    Examples:
      evalgit status
      evalgit status --json
    """
    assessment = Assessment(Snapshot.of_worktree(current_suite()), private=True)
    assessment.suite.require_cases()
    findings = Findings(assessment)
    spending, hints = _spending(assessment), _hints(assessment)
    if as_json:
        more = {"background": hints, "watched_passing": passing_watched(assessment)}
        say_json({**findings.as_json(), "spending": spending, **more})
        return FINE
    if reports := sorted(assessment.snapshot.untracked.intersection(assessment.reports)):
        say(f"Not committed yet: {some(reports, 2)}", "yellow")
    for name, outcome in hints.items():
        result = ": ".join(filter(None, (outcome.status, outcome.notes)))
        say(f"Background probe, not evidence: {name} {result}", "dim")
    show_passing_watched(assessment)
    show_findings(findings, "working tree")
    if spending and (spending.routes or spending.cached_answers):
        from evalgit.cli.spending import describe

        say("\n".join(["A run would take up to:", *describe(spending)]), "dim")
    return FINE


def _hints(assessment: Assessment) -> dict[str, Outcome]:
    """What the probes that `hook edited` started made of the content as it is now."""
    if not (unproven := [case for case in assessment.cases if not case.is_settled]):
        return {}
    from evalgit.guard.after_edit.probes import read_hints

    hints = read_hints(assessment.snapshot.repo)
    return {
        case.id: hint.outcome
        for case in unproven
        if (hint := hints.get(case.id)) and hint.digest == case.binding.digest
    }


def _spending(assessment: Assessment) -> "Spending | None":
    from evalgit.running.plan import Request, make_plan

    request = Request(dry=True)
    if not (plan := make_plan(assessment, request)).jobs:
        return None
    from evalgit.running.prepared import PreparedPlan

    return PreparedPlan(assessment, plan, request).spending


@click.command()
@click.argument("revision", required=False)
@click.option("--staged", is_flag=True, help="Judge the index instead of a commit.")
@click.option("--private", is_flag=True, help="Add your private cases, as a push of HEAD does.")
@click.option("--base", metavar="REV", help="Also block on what was weakened since REV.")
@junit_option
@format_option
@json_option
def gate(
    revision: str | None,
    *,
    staged: bool,
    private: bool,
    base: str | None,
    junit: str | None,
    output_format: str,
    as_json: bool,
) -> int:
    """Give the verdict on a commit (default HEAD), offline.

    \b
    Examples:
      evalgit gate
      evalgit gate origin/main --json
      evalgit gate --base origin/main --format github
    """
    from evalgit.gate.command import gate as judge

    if staged and revision:
        raise click.UsageError("give a revision or --staged, not both")
    return judge(
        revision or "HEAD",
        staged=staged,
        private=private,
        as_json=as_json,
        base=base,
        junit=junit,
        github=output_format == "github",
    )


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("name", type=click.Choice(list(hooks.HOOKS)))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def hook(name: str, arguments: tuple[str, ...]) -> int:
    """What the installed hooks call."""
    return hooks.run_hook(name, list(arguments))
