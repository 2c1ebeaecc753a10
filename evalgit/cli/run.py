"""`run`."""

import re
from collections import Counter

import click

from evalgit import layout
from evalgit.cli.options import json_option
from evalgit.cli.progress import ProgressBar
from evalgit.errors import BLOCKED, FINE, INTERRUPTED
from evalgit.evidence.assessment import Standing
from evalgit.evidence.display import show_cases, show_findings
from evalgit.evidence.findings import Findings
from evalgit.git.repository import Repository
from evalgit.running.plan import Request
from evalgit.running.run import Ran, Run
from evalgit.terminal import command, count, printable, say, say_json, some, warn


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
    if not as_json:
        _show(ran, findings, to_commit=not commit)
    if commit and not ran.interrupted:
        _commit(ran)
    if as_json:  # Last, since a commit that fails prints its own JSON.
        say_json(_as_json(ran, findings))
    if ran.interrupted:
        warn(f"Interrupted; what had finished is kept. To go on: {command('run')}")
        return INTERRUPTED
    return FINE if ran.succeeded else BLOCKED


def _as_json(ran: Ran, findings: Findings) -> dict[str, object]:
    report = next(filter(layout.is_report, ran.reports), None)
    trials = Counter(result.status for result in ran.results)
    verdict = findings.as_json()
    if unseen := _unseen(ran):
        reasons = _explain(ran, unseen)
        rows = {row["id"]: row for row in verdict["cases"]}
        for case in unseen:
            row = rows.setdefault(case.id, {"id": case.id, "gating": "watch"})
            row.update(state=case.state, reason=printable(reasons[case.id]))
        verdict["cases"] = list(rows.values())
    return {
        **verdict,
        "verdict": verdict["verdict"] if ran.succeeded else "blocked",
        "run": {"succeeded": ran.succeeded, "trials": trials, "report": report},
    }


def _unseen(ran: Ran) -> list[Standing]:
    """A draft, or a fresh run that errors beside older passes, does not show in the verdict."""
    states = {case.id: case.state for case in ran.after.cases}
    return [case for case in ran.selected if "passed" != case.state != states.get(case.id)]


def _explain(ran: Ran, cases: list[Standing]) -> dict[str, str]:
    from evalgit.evidence.reasons import explain

    return explain(ran.after, cases)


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
    if unseen := _unseen(ran):
        say("In this run:")
        show_cases(unseen, _explain(ran, unseen))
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
