"""`board derive`, `score`, `taxonomy` and `export`."""

import click
import msgspec

from evalgit.base.errors import BLOCKED, FINE
from evalgit.base.terminal import command, count, excerpt, say, say_json, some, warn
from evalgit.boards.derive import Drift, drift
from evalgit.boards.derive import derive as implied_by
from evalgit.boards.folder import Board, read_file
from evalgit.boards.score import Score, failure_modes
from evalgit.cli.options import json_option
from evalgit.suite.boards.records import CHALLENGES_FILE, HALVES, Challenge
from evalgit.suite.boards.roster import parse_roster

_MOST_LINES = 20
_DRIFT = {
    "missing": "Implied, but not in the file",
    "unwritten": "Unwritten (each needs a prompt and a target)",
    "one_sided": "One-sided pairs (write the other half)",
    "no_longer_implied": "No longer implied as they stand (correct or remove them)",
}


@click.command()
@click.argument("roster")
@click.option("--into", metavar="BOARD", help="Add what is missing to this board, or start it.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the board has drifted.")
@json_option
def derive(roster: str, into: str | None, check: bool, as_json: bool) -> int:
    """List the challenges that a roster implies."""
    if check and not into:
        raise click.UsageError("--check needs --into BOARD, the board to check")
    implied = implied_by(read_file(roster, parse_roster), roster)
    if not into:
        if as_json:
            say_json({"challenges": implied})
        else:
            _show_implied(implied)
        return FINE
    from evalgit.boards.merging import merge

    board = Board(into, may_be_new=not check)
    added = [] if check else merge(board, implied, roster)
    found = drift(implied, board.challenges)
    if as_json:
        say_json({"challenges": implied, "added": added, **msgspec.structs.asdict(found)})
    else:
        if not check:
            say(f"Added {count(len(added), 'challenge')} to {board.path(CHALLENGES_FILE)}")
        _show_drift(found, command("board", "derive", roster, "--into", into))
    return BLOCKED if check and found else FINE


@click.command()
@click.argument("board")
@json_option
def score(board: str, as_json: bool) -> int:
    """Add up a board's grades. A pair passes only if both halves do."""
    found = Score(Board(board))
    if as_json:
        keys = ("counts", "pairs", "by_type", "deductions", "undecided")
        keys_of_gaps = ("unwritten", "unanswered", "ungraded", "refused")
        say_json({key: getattr(found, key) for key in keys + keys_of_gaps})
    else:
        _show_score(found, board)
    _warn_of_refused(found)
    return FINE


@click.command()
@click.argument("board")
@json_option
def taxonomy(board: str, as_json: bool) -> int:
    """Group a board's deductions into failure modes, the most frequent first."""
    found = Score(Board(board))
    modes = failure_modes(found)
    if as_json:
        say_json({"deductions": len(found.deductions), "modes": modes})
    else:
        graded = f"{len(found.grades):,} of {count(len(found.challenges), 'challenge')} graded"
        say(f"{count(len(found.deductions), 'deduction')}; {graded}")
        for mode in modes:
            say(f"\n{mode.count:,}  {mode.axis}  {', '.join(mode.terms)}".rstrip(), "bold")
            for name, critique in zip(mode.ids, mode.critiques, strict=True):
                say(f"   {name}: {excerpt(critique, 120)}")
    _warn_of_refused(found)
    return FINE


@click.command()
@click.argument("board")
@click.option("--out", type=click.Path(dir_okay=False), metavar="FILE", help="Write it here.")
@click.option("--include-private", is_flag=True, help="Also export critiques and evidence.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def export(board: str, out: str | None, include_private: bool) -> int:
    """Print a board as JSON for display, unless it seems to hold a secret."""
    from evalgit.boards.export import leaks, payload, write

    opened = Board(board)
    found = Score(opened)
    content = payload(opened, found, include_private=include_private)
    if places := leaks(opened, content):
        warn("Nothing was exported:", "red")
        _warn_each(places)
        warn("Remove the text or, if it is harmless, list it in the config's `privacy.allow`.")
        return BLOCKED
    if out and out != "-":
        write(opened, content, out)
        warn(f"Exported {count(len(found.challenges), 'case')} to {out}", "")
    else:
        say_json(content)
    _warn_of_refused(found)
    return FINE


def _show_implied(implied: list[Challenge]) -> None:
    for challenge in implied:
        say(f"{challenge.id:<28} {excerpt(challenge.target or '', 100)}")
    kinds = [challenge.test_type for challenge in implied]
    tally = ", ".join(f"{kinds.count(kind):,} {kind}" for kind in dict.fromkeys(kinds))
    say(f"{count(len(implied), 'challenge')}: {tally}", "bold")


def _show_drift(found: Drift, remedy: str) -> None:
    for field, title in _DRIFT.items():
        if ids := getattr(found, field):
            say(f"{title}: {len(ids):,}", "bold")
            for name in ids:
                say(f"  {name}")
    if found.missing:
        say(f"To add what is missing: {remedy}")
    if not found:
        say("The board has every challenge that the roster implies, written.", "green")


def _show_score(found: Score, board: str) -> None:
    counts = found.counts
    say(f"{counts['pairs_passed']:,} of {count(counts['pairs'], 'pair')} pass", "bold")
    for pair in found.pairs:
        if not pair.passed:
            halves = ", ".join(f"{half}: {pair.halves.get(half, 'no grade')}" for half in HALVES)
            say(f"  {pair.pair_id} {'failed' if pair.complete else 'is incomplete'} ({halves})")
    say(f"{counts['annotated']:,} of {count(counts['cases'], 'challenge')} graded", "bold")
    for kind, labels in found.by_type.items():
        tally = ", ".join(f"{times:,} {label}" for label, times in labels.items() if times)
        say(f"  {kind}: {tally}")
    if found.deductions:
        say(f"Deductions: {some(found.deductions)}")
    for cluster, ids in found.undecided.items():
        say(f"Undecided, {cluster} ({len(ids):,}): {some(ids)}", "yellow")
    if found.unwritten:
        say(f"Unwritten, and not counted: {some(found.unwritten)}")
    if found.unanswered:
        say(f"Unanswered: {some(found.unanswered)}. Run: {command('board', 'run', board)}")
    if found.ungraded:
        say(f"Ungraded: {some(found.ungraded)}. Run: {command('board', 'annotate', board)}")


def _warn_of_refused(found: Score) -> None:
    if found.refused:
        warn(f"Not counted: {count(len(found.refused), 'grade')}")
        _warn_each([f"{name}: {reason}" for name, reason in found.refused.items()])


def _warn_each(lines: list[str]) -> None:
    for line in lines[:_MOST_LINES]:
        warn(f"  {line}", "")
    if len(lines) > _MOST_LINES:
        warn(f"  and {len(lines) - _MOST_LINES:,} more", "")
