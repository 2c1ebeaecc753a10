"""Options that the `sessions` commands share."""

import re
import time
from datetime import datetime

import click

_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if age := re.fullmatch(r"(\d{1,6}) ?([mhdw])", text.strip().lower()):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter(
            f"`{text}` is neither an age, such as 7d or 12h, nor a date, such as 2026-03-31"
        ) from None


from_option = click.option(
    "--from",
    "paths",
    multiple=True,
    type=click.Path(),
    metavar="PATH",
    help="Read this file or folder, and not the agents' own folders. Repeatable.",
)
since_option = click.option(
    "--since",
    callback=_moment,
    metavar="WHEN",
    help="Only sessions active since then: 12h, 7d, 2w or a date.",
)
