"""`carry`."""

import click

from evalgit.api.operations import Operations
from evalgit.base.terminal import command, count, say, say_json, some
from evalgit.cli.options import json_option
from evalgit.cli.run import commit_and_tell
from evalgit.gate.display import show_findings
from evalgit.gate.findings import Findings
from evalgit.gate.suites_display import exit_code, joined_json, show_suites
from evalgit.running.carry import Carried


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--reason", required=True, metavar="TEXT", help="Why the edit cannot matter.")
@click.option("--commit", is_flag=True, help="Commit the new report, case files and config.")
@json_option
def carry(ids: tuple[str, ...], reason: str, commit: bool, as_json: bool) -> int:
    """Let the last pass of stale cases stand, as after a typo.

    Without IDS, it takes every stale case that it can. It never takes a red line, an edited
    case or one that last failed, and exits 1 if it had to leave any.

    \b
    Example:
      evalgit carry --reason "fixed a typo" --commit
    """
    suites = Operations().carry(ids, reason)
    if not as_json:
        show_suites(suites, _show)
    if recorded := [each.after for each in suites.values() if each.ids]:
        if commit:
            commit_and_tell(recorded)
        elif not as_json:
            say(f"Commit the evidence: {command('run', '--commit')}", "bold")
    if as_json:
        say_json(joined_json(suites.map(_as_json)))
    return exit_code(suites, lambda each: not each.refused)


def _show(done: Carried) -> None:
    say(f"Carried {count(len(done.ids), 'case')}." if done.ids else "Nothing was carried.")
    for why in dict.fromkeys(done.refused.values()):
        ids = [name for name in done.refused if done.refused[name] == why]
        say(f"Not carried: {some(ids, 8)} ({why})", "yellow")
    show_findings(Findings(done.after), "working tree")


def _as_json(done: Carried) -> dict[str, object]:
    refused = [{"id": name, "reason": why} for name, why in done.refused.items()]
    return {**Findings(done.after).as_json(), "carried": done.ids, "refused": refused}
