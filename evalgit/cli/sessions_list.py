"""`sessions list`."""

import time

import click
from msgspec.structs import asdict

from evalgit.base.errors import FINE
from evalgit.base.terminal import count, printable, say, say_json, warn
from evalgit.cli.options import json_option
from evalgit.cli.place import current_suite
from evalgit.cli.sessions_options import from_option, since_option
from evalgit.sessions.finding import find_sessions, looked_in
from evalgit.sessions.records import Summary


@click.command("list")
@from_option
@since_option
@json_option
def list(paths: tuple[str, ...], since: float | None, as_json: bool) -> int:
    """List the sessions, newest first, with their signs of trouble. No model is called."""
    found = find_sessions(current_suite(), paths, since)
    if as_json:
        say_json({"sessions": [_as_json(session) for session in found]})
    elif found:
        width = max(len(session.id) for session in found)
        for session in found:
            say(_row(session, width), "yellow" if session.corrected else "")
        corrected = sum(session.corrected for session in found)
        say(f"{count(len(found), 'session')}, {corrected:,} corrected.", "bold")
    if not found:
        whose = "" if paths else " of this repository"
        when = "" if since is None else " in that time"
        (warn if as_json else say)(
            f"No transcripts{whose}{when}. Looked in: {', '.join(looked_in(paths))}"
        )
    return FINE


def _as_json(session: Summary) -> dict[str, object]:
    names = {"id": printable(session.id), "path": printable(session.path)}
    return asdict(session) | names | {"corrected": session.corrected, "long": session.is_long}


def _row(session: Summary, width: int) -> str:
    numbers = {
        "correction": session.corrections,
        "interruption": session.interruptions,
        "rejected tool call": session.rejections,
    }
    signs = [count(number, noun) for noun, number in numbers.items() if number]
    if session.is_long:
        signs.append("long")
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.at))
    turns = count(session.turns, "turn")
    return f"{when} {session.source:6} {session.id:{width}} {turns:9} {', '.join(signs)}".rstrip()
