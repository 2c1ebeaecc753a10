"""`board`."""

import click

from evalgit.cli.group import Verbs

_VERBS = {
    "derive": "board_files",
    "run": "board_run",
    "annotate": "board_annotate",
    "score": "board_files",
    "taxonomy": "board_files",
    "export": "board_files",
    "agreement": "board_run",
}


@click.group(cls=Verbs, modules=_VERBS)
def board() -> None:
    """Derive challenges from a roster of roles, run them, and grade them yourself.

    \b
    Examples:
      evalgit board derive roster.yaml --into team
      evalgit board run team
      evalgit board annotate team
      evalgit board score team
    """
