"""`validate` and `schema`."""

import sys

import click

from evalgit.api.operations import Operations
from evalgit.base.errors import BLOCKED, FINE
from evalgit.base.terminal import command, count, printable, say, say_json, some
from evalgit.cli.options import json_option
from evalgit.suite import validation


@click.command()
@click.option("--stamp", is_flag=True, help="Stamp the cases that pass.")
@json_option
def validate(stamp: bool, as_json: bool) -> int:
    """Check that each case is well formed, can fail, and is fit to publish.

    \b
    Examples:
      evalgit validate
      evalgit validate --stamp
    """
    found = Operations().validate(stamp=stamp)
    if as_json:
        say_json(_as_json(found))
    else:
        _show(found)
    return BLOCKED if found.refused else FINE


@click.command()
@click.argument("name", type=click.Choice(["cases", "config"]), default="cases")
def schema(name: str) -> int:
    """Print the JSON Schema of a case file or the config, for editors."""
    from evalgit.suite.json_schema import json_schema

    sys.stdout.buffer.write(json_schema(name))
    return FINE


def _as_json(found: validation.Validation) -> dict[str, object]:
    return {
        "valid": not found.refused,
        "problems": [
            {
                "id": entry.case.id,
                "file": printable(entry.path),
                "line": entry.line,
                "gate": problem.gate,
                "message": printable(problem.message),
            }
            for entry, problem in found.refused
        ],
        "stamped": [entry.case.id for entry in found.stamped],
        "unstamped": [entry.case.id for entry in found.unstamped],
        "drift": [{"id": entry.case.id, "message": message} for entry, message in found.drift],
    }


def _show(found: validation.Validation) -> None:
    for entry, problem in found.refused:
        say(f"{entry.where}: {entry.case.id}: {problem.gate}: {problem.message}", "red")
    for entry, message in found.drift:
        say(f"{entry.where}: {entry.case.id}: drift: {message}", "yellow")
    admitted = found.total - len({entry.case.id for entry, _ in found.refused})
    stamped = f"; stamped {len(found.stamped):,}" if found.stamped else ""
    say(f"Admitted {admitted:,} of {count(found.total, 'case')}{stamped}.")
    if found.unstamped:
        say(f"Not stamped yet: {some([entry.case.id for entry in found.unstamped])}", "yellow")
        say(f"To stamp: {command('validate', '--stamp')}", "bold")
