"""Saying what a command will spend, and asking first."""

import sys
from typing import TYPE_CHECKING

import click

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import count, warn

if TYPE_CHECKING:
    from evalgit.running.spending import Spending

yes_option = click.option("--yes", "-y", is_flag=True, help="Spend without asking.")
max_calls_option = click.option(
    "--max-calls", type=click.IntRange(0), metavar="N", help="Stop after this many calls."
)


def describe(spending: "Spending") -> list[str]:
    lines = [f"  {route.describe()}" for route in spending.routes]
    if spending.cached_answers:
        lines.append(f"  {count(spending.cached_answers, 'answer')} from the cache, at no cost")
    return lines


def confirm(spending: "Spending", yes: bool, max_calls: int | None = None) -> None:
    """Name who pays before any call. On a terminal, wait for a yes."""
    if not spending.is_billed:
        return
    warn(
        "This takes up to:" if max_calls is None else f"Of these, at most {max_calls:,} are made:",
        "",
    )
    for line in describe(spending):
        warn(line, "")
    go_ahead(yes, "nothing was run")


def go_ahead(yes: bool, refusal: str) -> None:
    asks = not yes and sys.stdin.isatty() and sys.stderr.isatty()
    if asks and not click.confirm("Go ahead?", default=False, err=True):
        raise EvalgitError(refusal)
