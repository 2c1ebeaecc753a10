"""`board run` and `board agreement`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from evalgit.base.errors import BLOCKED, FINE, INTERRUPTED
from evalgit.base.terminal import command, count, excerpt, say, say_json, some, warn
from evalgit.boards.folder import Board
from evalgit.cli.options import json_option
from evalgit.cli.progress import ProgressBar
from evalgit.cli.spending import cap_options, confirm, describe, yes_option
from evalgit.running.plan import Request

if TYPE_CHECKING:
    from evalgit.boards.agreement import Agreement
    from evalgit.boards.running import Answered
    from evalgit.running.spending import Spending

_all_option = click.option("--all", "everything", is_flag=True, help="Ask afresh.")
_dry_option = click.option(
    "--dry-run", "dry", is_flag=True, help="Say what would be asked and who pays; stop."
)
_jobs_option = click.option("--jobs", "-j", type=click.IntRange(1, 512), help="Calls at a time.")


@click.command()
@click.argument("name", metavar="BOARD")
@click.option("--role", metavar="ROLE", help="Only the challenges of this role.")
@click.option("--from-inspect", "log", metavar="LOG", help="Take the answers from an Inspect log.")
@_all_option
@_dry_option
@cap_options
@yes_option
@_jobs_option
@json_option
def run(
    name: str, role: str | None, log: str | None, yes: bool, as_json: bool, **options: Any
) -> int:
    """Get the answers that are missing or stale, unscored, into dataset.yaml.

    It exits 0 when every written challenge is answered in every epoch.

    \b
    Examples:
      evalgit board run team --role ops
      evalgit board run team --from-inspect logs/team.eval
    """
    from evalgit.boards.running import BoardRun, import_log

    board, request = Board(name), Request(**options)
    if log is not None:
        result = import_log(board, role, log, dry=request.dry)
    else:
        planned = BoardRun(board, role, request)
        if request.dry:
            return _show_plan(planned.calls.spending, planned.wanted, as_json)
        confirm(planned.calls.spending, yes, request.max_calls)
        with ProgressBar() as progress:
            result = planned.execute(progress)
    if as_json:
        say_json(result)
    else:
        _show_answered(result, name, request.dry)
    return _exit_code(result.interrupted, bool(result.unanswered))


@click.command()
@click.argument("name", metavar="BOARD")
@_all_option
@_dry_option
@cap_options
@yes_option
@_jobs_option
@json_option
def agreement(name: str, yes: bool, as_json: bool, **options: Any) -> int:
    """Compare the configured judge with your grades.

    It exits 0 when the judge gave a verdict on every graded answer, agreeing or not.

    \b
    Examples:
      evalgit board agreement team
    """
    from evalgit.boards.agreement import Comparison

    request = Request(**options)
    planned = Comparison(Board(name), request)
    if request.dry:
        return _show_plan(planned.calls.spending, planned.calls.open_ids, as_json)
    confirm(planned.calls.spending, yes, request.max_calls)
    with ProgressBar() as progress:
        result = planned.execute(progress)
    if as_json:
        say_json(result)
    else:
        _show_agreement(result)
    return _exit_code(planned.calls.loop.interrupted, bool(result.judge_errors or result.not_asked))


def _exit_code(interrupted: bool, incomplete: bool) -> int:
    if interrupted:
        warn("Interrupted; what had finished is kept. To go on, run it again without --all.")
        return INTERRUPTED
    return BLOCKED if incomplete else FINE


def _show_plan(spending: "Spending", ids: list[str], as_json: bool) -> int:
    if as_json:
        say_json({"challenges": ids, "spending": spending})
    elif ids:
        say(f"Would take up {count(len(ids), 'challenge')}: {some(ids, 20)}")
        say("\n".join(describe(spending)) or "  no model calls and no agent runs")
    else:
        say("Nothing to ask.")
    return FINE


def _show_answered(result: "Answered", name: str, dry: bool) -> None:
    total = count(len(result.answered) + len(result.unanswered), "written challenge")
    say(f"{'The log answers' if dry else 'Answered:'} {len(result.answered):,} of {total}.")
    _list("Unanswered", result.unanswered)
    if result.unwritten:
        say(f"Not run, for lack of a prompt or a target: {some(result.unwritten)}", "yellow")
    if result.dropped:
        say(f"Dropped the answers of challenges that are gone: {some(result.dropped)}", "yellow")
    if result.answered and not dry:
        say(f"To grade them: {command('board', 'annotate', name)}")


def _show_agreement(result: "Agreement") -> None:
    say(f"The judge agrees with you on {result.agreed:,} of {count(result.compared, 'answer')}.")
    undefined = f"undefined, as {result.kappa_undefined}"
    say(f"Cohen's kappa: {undefined if result.kappa is None else f'{result.kappa:.2f}'}", "bold")
    for title, found, among in (
        ("False passes", result.false_passes, f"{result.person_deductions:,} that you marked down"),
        ("False failures", result.false_failures, f"{result.person_passes:,} that you passed"),
    ):
        say(f"{title}: {len(found):,} of the {among}")
        for id, explanation in found.items():
            say(f"  {id}: {excerpt(explanation, 200)}")
    if result.undecided:
        say(f"Not compared, as you graded them undecided: {some(result.undecided, 20)}")
    _list("Judge errors, not compared", result.judge_errors)
    _list("Not judged", result.not_asked)
    _list("Grades left out", result.left_out)


def _list(title: str, reasons: Mapping[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for id, reason in reasons.items():
        by_reason.setdefault(reason, []).append(id)
    if reasons:
        say(f"{title} ({len(reasons):,}):", "red")
    for reason, ids in by_reason.items():
        say(f"  {some(ids, 50)}: {reason}")
