"""`run`."""

import re
from collections import Counter
from typing import Any

import click

from evalgit.base.errors import BLOCKED, FINE, INTERRUPTED
from evalgit.base.terminal import command, count, printable, say, say_json, some, warn
from evalgit.cli.options import format_option, json_option, junit_option
from evalgit.cli.place import current_suite
from evalgit.cli.progress import ProgressBar
from evalgit.cli.spending import confirm, describe, max_calls_option, yes_option
from evalgit.evidence.answers import Usage
from evalgit.evidence.assessment import Standing
from evalgit.gate.display import show_cases, show_findings
from evalgit.gate.findings import Findings
from evalgit.guard.person_only import current_agent, guard_is_installed
from evalgit.running.plan import Request
from evalgit.running.record import total_usage
from evalgit.running.run import Run, RunResult
from evalgit.suite import layout


def _shard(_: object, __: object, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    parts = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise click.BadParameter("give I/N with I from 1 to N, such as 2/4")
    return int(parts[1]), int(parts[2])


def _trigger(_: object, __: object, text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", text, re.ASCII):
        raise click.BadParameter("use letters, digits, - and _")
    return text


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Ask afresh; exit on these trials alone.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only cases with this tag.")
@click.option("--free", is_flag=True, help="Only cases that are known to need no model.")
@click.option("--shard", callback=_shard, metavar="I/N", help="Only part I of N of the work.")
@click.option("--dry-run", "dry", is_flag=True, help="Say what would run and who pays; stop.")
@max_calls_option
@yes_option
@click.option("--jobs", "-j", type=click.IntRange(1, 512), help="Trials at a time.")
@click.option("--keep", is_flag=True, help="Leave the sandbox of a trial that did not pass.")
@click.option("--overrule", metavar="REASON", help="Set aside the failure of IDS and ask afresh.")
@click.option("--commit", is_flag=True, help="Commit the new reports, case files and config.")
@click.option(
    "--trigger", default="manual", callback=_trigger, metavar="WORD", help="Names the report."
)
@junit_option
@format_option
@json_option
def run(
    commit: bool, yes: bool, junit: str | None, output_format: str, as_json: bool, **options: Any
) -> int:
    """Run the cases that lack evidence, and write a report.

    It exits 0 when every gating case that you selected has passed.

    \b
    Examples:
      evalgit run --commit
      evalgit run refund-window --tag billing
      evalgit run refund-window --overrule "the API was down"
    """
    repo, agent = current_suite(), current_agent()
    # A stamp accepts an edit to a case, which `guard.allow` does not hand to an agent.
    guarded = agent and guard_is_installed(repo.root, repo.main_root)
    request = Request(**options, agent=agent, stamp=not guarded)
    started = Run(repo, request)
    _show_warnings(started)
    if request.dry:
        _show_plan(started, as_json)
        return FINE
    if started.work:
        confirm(started.work.spending, yes, request.max_calls)
    with ProgressBar() as progress:
        ran = started.execute(progress)
    _show_leftovers(ran, request)
    findings = Findings(ran.after)
    if not as_json:
        _show(ran, findings, to_commit=not commit)
    if commit and not ran.interrupted:
        _commit(ran)
    if junit is not None or output_format == "github":
        from evalgit.gate.ci_output import publish

        cut = [("evalgit", "The run was interrupted.")] if ran.interrupted else []
        github = output_format == "github"
        publish(findings, junit=junit, github=github, extra=cut, selected=ran.selected)
    if as_json:  # Last, since a commit that fails prints its own JSON.
        say_json(_as_json(ran, findings))
    if ran.interrupted:
        warn(f"Interrupted; what had finished is kept. To go on: {command('run')}")
        return INTERRUPTED
    return FINE if ran.succeeded else BLOCKED


def _show_warnings(started: Run) -> None:
    if started.restored:
        warn(f"Put back {some(started.restored, 2)}: a failure stands until fixed or overruled.")
    if started.stamped:
        warn(f"Stamped {count(len(started.stamped), 'new or edited case')} as admitted.", "dim")
    if untracked := started.untracked_inputs():
        warn(f"Untracked files count as inputs; commit or ignore them: {some(untracked)}")
    if started.work and (model := started.work.self_judging_model):
        warn(f"The judge and the subject are the same model, {model}: it may favour itself.")


def _show_plan(started: Run, as_json: bool) -> None:
    from evalgit.running.spending import Spending

    ids = [job.case.id for job in started.plan.jobs]
    trials = sum(job.trials for job in started.plan.jobs)
    spending = started.work.spending if started.work else Spending()
    if as_json:
        plan = {"cases": ids, "trials": trials}
        say_json({**Findings(started.before).as_json(), "plan": plan, "spending": spending})
        return
    if refused := [case.id for case in started.plan.selected if case.problems]:
        warn(f"Not admitted, so they would not run: {some(refused)}. See: {command('validate')}")
    if not ids:
        say("Nothing to run.")
        return
    say(f"Would run {count(trials, 'trial')} of {count(len(ids), 'case')}: {some(ids, 20)}")
    say("\n".join(describe(spending)) or "  no model calls and no agent runs")


def _as_json(ran: RunResult, findings: Findings) -> dict[str, object]:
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
        "run": {
            "succeeded": ran.succeeded,
            "trials": trials,
            "report": report,
            "usage": total_usage(ran.results),
        },
    }


def _unseen(ran: RunResult) -> list[Standing]:
    """A draft, or a fresh run that errors beside older passes, does not show in the verdict."""
    states = {case.id: case.state for case in ran.after.cases}
    return [case for case in ran.selected if "passed" != case.state != states.get(case.id)]


def _explain(ran: RunResult, cases: list[Standing]) -> dict[str, str]:
    from evalgit.evidence.reasons import explain

    return explain(ran.after, cases)


def _show_leftovers(ran: RunResult, request: Request) -> None:
    if ran.capped:
        warn(f"Stopped at --max-calls {request.max_calls}; the rest is unproven.")
    for name, folder in ran.kept_sandboxes:
        warn(f"Kept the sandbox of {name}: {folder}", "")
    if ran.discarded:
        paths = sorted({path for edited in ran.discarded.values() for path in edited})
        warn(
            f"{some(paths)} changed during the run, so the results of {some(ran.discarded)} are "
            "not evidence. If the run itself writes there, have git ignore it or narrow `inputs`."
        )


def _show(ran: RunResult, findings: Findings, to_commit: bool) -> None:
    trials = Counter(result.status for result in ran.results)
    if trials:
        counts = ", ".join(
            f"{trials[status]:,} {status}" for status in sorted(trials, reverse=True)
        )
        where = f" Wrote {' and '.join(ran.reports)}" if ran.reports else ""
        say(f"Ran {count(len(ran.results), 'trial')}: {counts}.{where}")
        if (usage := total_usage(ran.results)) != Usage():
            cost = "" if usage.cost_usd is None else f"; reported cost ${usage.cost_usd:.4f}"
            say(f"Tokens: {usage.input_tokens:,} in, {usage.output_tokens:,} out{cost}.", "dim")
    elif not (ran.interrupted or ran.discarded or ran.capped):
        say("Nothing to run.")
    if unseen := _unseen(ran):
        say("In this run:")
        reasons = _explain(ran, unseen)
        ends_here = ran.after.green and not ran.succeeded
        below = set() if ends_here else set(findings.reasons.values())
        for case in unseen:
            if case.state == "error" and reasons[case.id] in below:
                reasons[case.id] = "the same error as below"
        show_cases(unseen, reasons)
        if ends_here:
            say("This run did not pass, though the evidence on record is green.", "red")
            return
    show_findings(findings, "working tree")
    if to_commit and ran.after.green and any(map(layout.is_report, ran.reports)):
        say(f"Commit the evidence: {command('run', '--commit')}", "bold")


def _commit(ran: RunResult) -> None:
    from evalgit.running.commit import commit_evidence, has_new_report

    if {result.status for result in ran.results} == {"error"} and not has_new_report(ran.after):
        warn(_ways_on(), "")
        return
    made = commit_evidence(ran.after)
    warn(f"Committed: {made.subject}" if made.subject else "No new evidence to commit.", "")
    if paths := made.uncommitted:
        warn(
            f"The results are for uncommitted changes; commit these before you push: {some(paths)}"
        )


def _ways_on() -> str:
    return (
        "Nothing was committed, since errors are not evidence. You can:\n"
        f"  mend the error, as by setting a missing key, then: {command('run', '--commit')}\n"
        f"  record only the cases that need no model: {command('run', '--free', '--commit')}\n"
        f"  push to a branch that `gate.warn_only` in {layout.CONFIG} names, for someone with a "
        "key to run"
    )
