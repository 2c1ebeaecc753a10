"""`audit`."""

from itertools import groupby
from typing import TYPE_CHECKING

import click

from evalgit.base.errors import BLOCKED, FINE
from evalgit.base.terminal import count, say, say_json
from evalgit.cli.options import json_option
from evalgit.cli.place import current_suite
from evalgit.git.snapshot import Snapshot
from evalgit.suite.admission import Admission
from evalgit.suite.loading import load_suite

if TYPE_CHECKING:
    from evalgit.curation.audit.survey import Audit

_MOST_SHOWN = 10


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 if anything is found.")
@click.option("--all", "show_all", is_flag=True, help=f"List more than {_MOST_SHOWN} of a kind.")
@click.option("--public", is_flag=True, help="Leave out your private cases.")
@json_option
def audit(strict: bool, show_all: bool, public: bool, as_json: bool) -> int:
    """Find rot in the golden set, and rules that no case protects.

    It runs no case and changes no file.

    \b
    Examples:
      evalgit audit
      evalgit audit --public --strict
    """
    from evalgit.curation.audit.survey import survey
    from evalgit.history.metrics import recent_flake_rates

    suite = load_suite(Snapshot.of_worktree(current_suite()), private=not public)
    suite.require_cases()
    found = survey(Admission(suite), recent_flake_rates(suite.snapshot.repo))
    if as_json:
        say_json(found)
    else:
        _show(found, None if show_all else _MOST_SHOWN)
    return BLOCKED if strict and found.findings else FINE


def _show(found: "Audit", most: int | None) -> None:
    for title, findings in found.groups.items():
        if not findings:
            continue
        say(f"{title} ({len(findings):,})", "yellow")
        for remedy, alike in groupby(findings[:most], lambda finding: finding.remedy):
            for each in alike:
                say(f"  {each.file}:{each.line}: {each.name}: {each.message}")
            say(f"    {remedy}", "dim")
        if most and len(findings) > most:
            say(f"  and {len(findings) - most:,} more; --all lists them")
        say()
    for note in found.notes:
        say(note, "dim")
    if found.coverage:
        states = found.states
        say(
            f"Rule coverage: {states['protected']:,} of {len(found.coverage):,} sections and "
            f"skills protected, {states['whole_file_only']:,} more only by a whole-file ref."
        )
    else:
        say("Rule coverage: no rules file or skill was found.")
    say(f"{count(len(found.findings), 'finding')} in {count(found.cases, 'case')}.", "bold")
