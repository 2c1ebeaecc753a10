"""`init` and `demo`."""

import click

from evalgit.base.errors import FINE


@click.command()
def init() -> int:
    """Find this repository's rules and prompts, and write starter cases.

    Writes a config and a few cases that need no key under Eval/. It overwrites nothing: run
    again, it adds only what is missing.
    """
    from evalgit.git.repository import Repository
    from evalgit.setup.starter.init import initialise

    initialise(Repository())
    return FINE


@click.command()
@click.argument("folder", required=False)
def demo(folder: str | None) -> int:
    """Show a push being blocked and fixed, in a scratch repository.

    It needs no key and no network. The repository is left in FOLDER, which must be new or empty
    (default: a new temporary folder).

    \b
    Examples:
      evalgit demo
      evalgit demo /tmp/shop
    """
    from evalgit.setup.starter.demo import play

    play(folder)
    return FINE
