"""`sessions`."""

import click

from evalgit.cli.group import Verbs

_VERBS = {"list": "sessions_list", "score": "sessions_score", "harvest": "sessions_harvest"}


@click.group(cls=Verbs, modules=_VERBS)
def sessions() -> None:
    """Find what went wrong in real agent transcripts, and turn it into cases.

    \b
    Examples:
      evalgit sessions list --since 7d
      evalgit sessions score --dry-run
      evalgit sessions harvest
    """
