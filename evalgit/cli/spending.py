"""Saying what a command will spend, and asking first."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import count, warn
from evalgit.running.cost_cap import capping_cost, current_cost_cap

if TYPE_CHECKING:
    from evalgit.running.spending import Route, Spending

_Command = TypeVar("_Command", bound=Callable[..., Any])

yes_option = click.option("--yes", "-y", is_flag=True, help="Spend without asking.")
_max_calls_option = click.option(
    "--max-calls", type=click.IntRange(0), metavar="N", help="Stop after this many calls."
)


def _cap_cost(context: click.Context, _: object, dollars: float | None) -> None:
    if dollars is not None:
        context.with_resource(capping_cost(dollars, warn))


_max_cost_option = click.option(
    "--max-cost",
    type=click.FloatRange(0),
    metavar="USD",
    callback=_cap_cost,
    expose_value=False,
    help="Start nothing more once this cost is reported.",
)


def cap_options(command: _Command) -> _Command:
    return _max_calls_option(_max_cost_option(command))


def announce_cost_cap(routes: "list[Route]") -> None:
    if routes and (cap := current_cost_cap()):
        cap.require_effect(routes)
        warn(
            f"Nothing more starts once ${cap.limit:g} is reported. What is under way then "
            "finishes, so the cost may pass that by one trial for each of `jobs`.",
            "",
        )


def describe(spending: "Spending") -> list[str]:
    lines = [f"  {route.describe()}" for route in spending.routes]
    if spending.cached_answers:
        lines.append(f"  {count(spending.cached_answers, 'answer')} from the cache, at no cost")
    return lines


def confirm(spending: "Spending", yes: bool, max_calls: int | None = None) -> None:
    """Name who pays before any call. On a terminal, wait for a yes."""
    announce_cost_cap(spending.routes)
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
