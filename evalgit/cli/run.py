"""`run`."""

import re
from collections import Counter

import click

from evalgit import layout
from evalgit.cli.options import json_option
from evalgit.cli.progress import ProgressBar
from evalgit.errors import BLOCKED, FINE, INTERRUPTED
from evalgit.evidence.display import show_cases, show_findings
from evalgit.evidence.findings import Findings
from evalgit.git.repository import Repository
from evalgit.running.plan import Request
from evalgit.running.run import Ran, Run
from evalgit.terminal import command, count, say, say_json, some, warn


@click.command()
@click.argument("ids", nargs=-1)
@click.option(
    "--all", "everything", is_flag=True, help="Ask afresh, and exit on these trials alone."
)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only cases with this tag.")
@click.option("--jobs", "-j", type=click.IntRange(1, 512), help="Trials at a time.")
@click.option("--overrule", metavar="REASON", help="Set aside the failure of IDS and ask afresh.")
@click.option("--commit", is_flag=True, help="Commit the new reports and the stamped case files.")
@click.option(
    "--trigger", default="manual", metavar="WORD", help="What started the run, for its report."
)
@json_option
def run(
    ids: tuple[str, ...],
    everything: bool,
    tags: tuple[str, ...],
    jobs: int | None,
    overrule: str | None,
    commit: bool,
    trigger: str,
    as_json: bool,
) -> int:
    """Run the cases that lack evidence, and write a report.

    It exits 0 when every gating case that you selected has passed.

    \b
    Examples:
      evalgit run --commit
      evalgit run refund-window --tag billing
      evalgit run refund-window --overrule "the API was down"
    """
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", trigger, re.ASCII):
        raise click.BadParameter("use letters, digits, - and _", param_hint="--trigger")
    request = Request(
        ids=ids, tags=tags, everything=everything, overrule=overrule, jobs=jobs, trigger=trigger
    )
    started = Run(Repository(), request)
    if started.stamped:
        warn(f"Stamped {count(len(started.stamped), 'case')}.", "dim")
    if untracked := started.untracked_inputs():
        warn(f"Untracked files count as inputs; commit or ignore them: {some(untracked)}")
    with ProgressBar() as progress:
        ran = started.execute(progress)
    _show_discarded(ran)
    findings = Findings(ran.after)
    if as_json:
        say_json(_as_json(ran, findings))
    else:
        _show(ran, findings, to_commit=not commit)
    if ran.interrupted:
        warn(f"Interrupted; what had finished is kept. To go on: {command('run')}")
        return INTERRUPTED
    if commit:
        _commit(ran)
    return FINE if ran.succeeded else BLOCKED


def _as_json(ran: Ran, findings: Findings) -> dict[str, object]:
    report = next(filter(layout.is_report, ran.reports), None)
    trials = Counter(result.status for result in ran.results)
    return {
        **findings.as_json(),
        "run": {"succeeded": ran.succeeded, "trials": trials, "report": report},
    }


def _show_discarded(ran: Ran) -> None:
    if ran.discarded:
        paths = sorted({path for edited in ran.discarded.values() for path in edited})
        warn(
            f"{some(paths)} changed during the run, so the results of {some(ran.discarded)} are "
            "not evidence. If the run itself writes there, have git ignore it or narrow `inputs`."
        )


def _show(ran: Ran, findings: Findings, to_commit: bool) -> None:
    trials = Counter(result.status for result in ran.results)
    if trials:
        counts = ", ".join(
            f"{trials[status]:,} {status}" for status in sorted(trials, reverse=True)
        )
        where = f" Wrote {' and '.join(ran.reports)}" if ran.reports else ""
        say(f"Ran {count(len(ran.results), 'trial')}: {counts}.{where}")
    elif not ran.interrupted and not ran.discarded:
        say("Nothing to run.")
    # A draft, or a fresh run that errors beside older passes, does not show in the verdict.
    states = {case.id: case.state for case in ran.after.cases}
    if unseen := [case for case in ran.selected if "passed" != case.state != states.get(case.id)]:
        from evalgit.evidence.reasons import explain

        say("In this run:")
        show_cases(unseen, explain(ran.after, unseen))
        if ran.after.green and not ran.succeeded:
            say("This run did not pass, though the evidence on record is green.", "red")
            return
    show_findings(findings, "working tree")
    if to_commit and ran.after.green and any(map(layout.is_report, ran.reports)):
        say(f"Commit the evidence: {command('run', '--commit')}", "bold")


def _commit(ran: Ran) -> None:
    from evalgit.running.commit import commit_evidence, uncommitted_inputs

    subject = commit_evidence(ran)
    warn(f"Committed: {subject}" if subject else "No new evidence to commit.", "")
    if paths := uncommitted_inputs(ran.after):
        warn(
            f"The results are for uncommitted changes; commit these before you push: {some(paths)}"
        )
