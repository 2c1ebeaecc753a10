"""`sessions score`, and the weekly step of `scheduled`."""

import time
from collections.abc import Sequence

import click

from evalgit.base.errors import FINE, INTERRUPTED
from evalgit.base.terminal import command, count, say, say_json, warn
from evalgit.cli.options import json_option
from evalgit.cli.place import current_suite
from evalgit.cli.progress import ProgressBar
from evalgit.cli.sessions_options import from_option, since_option
from evalgit.cli.sessions_outcome import finish
from evalgit.cli.spending import go_ahead, max_calls_option, name_judge, yes_option
from evalgit.git.repository import Repository
from evalgit.sessions import scores
from evalgit.sessions.finding import find_sessions
from evalgit.sessions.scoring import SAMPLE_SECONDS, SAMPLE_SIZE, Sampled, Scored, Scoring


@click.command()
@from_option
@since_option
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=SAMPLE_SIZE,
    metavar="N",
    help=f"Score at most this many sessions (default {SAMPLE_SIZE}).",
)
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@max_calls_option
@yes_option
@json_option
def score(
    paths: Sequence[str],
    since: float | None,
    limit: int,
    dry_run: bool,
    max_calls: int | None,
    yes: bool,
    as_json: bool,
) -> int:
    """Have the judge score a sample of recent sessions.

    It takes those of the last 7 days that have no score: corrected ones first, then long ones.
    Scores are private and never gate. It exits 2 if one of the sample got no score.
    """
    repo = current_suite()
    start = time.time() - SAMPLE_SECONDS if since is None else since
    sessions = find_sessions(repo, paths, start)
    scoring = Scoring(repo, sessions, limit, max_calls)
    _announce(scoring, max_calls, dry_run)
    if not dry_run:
        scores.follow_moves(repo, sessions)
        _send(scoring, yes)
    if as_json:
        say_json(scoring.result)
    else:
        _show(scoring.result)
        if any(each.is_low for each in scoring.result.scores):
            say(f"To draft cases from the low ones: {command('sessions', 'harvest')}")
    return _finish(scoring.result)


def learn_weekly(repo: Repository, yes: bool, max_calls: int | None) -> int:
    """Score and then harvest, if a week has passed and there are transcripts."""
    from evalgit.cli.sessions_harvest import harvest_now

    if not scores.week_has_passed(repo):
        return FINE
    if not (sessions := find_sessions(repo, (), time.time() - SAMPLE_SECONDS)):
        say("Sessions: this machine has no transcript of the last 7 days, so none was scored.")
        return FINE
    scoring = Scoring(repo, sessions, SAMPLE_SIZE, max_calls)
    _announce(scoring, max_calls, False)
    _send(scoring, yes)
    _show(scoring.result)
    if (code := _finish(scoring.result)) == INTERRUPTED:
        return code
    if code == FINE or scoring.result.scores:
        scores.mark_week(repo)
    return max(code, harvest_now(repo, yes, scoring.panel.calls_left))


def _announce(scoring: Scoring, max_calls: int | None, dry_run: bool) -> None:
    result, judge = scoring.result, scoring.judge
    if not result.sample:
        return
    verb = "would send" if dry_run else "sends"
    sessions = count(len(result.sample), "session")
    warn(f"This {verb} the messages and tool calls of {sessions} to the judge:", "")
    for sampled in result.sample:
        warn(f"  {_describe(sampled)}", "")
    name_judge(result.judge, judge, max_calls)


def _describe(sampled: Sampled) -> str:
    session = sampled.session
    facts = [session.source, count(session.turns, "turn"), count(sampled.characters, "character")]
    if session.corrected:
        facts.append("corrected")
    if sampled.withheld:
        facts.append(f"{count(sampled.withheld, 'message')} withheld as secret")
    if sampled.cut:
        facts.append("cut to fit")
    return f"{session.id}: {', '.join(facts)}"


def _send(scoring: Scoring, yes: bool) -> None:
    if not (total := len(scoring.result.sample)):
        return
    go_ahead(yes, "no session was sent")
    with ProgressBar() as progress:
        scoring.execute(lambda done: progress(done, total, []))


def _show(result: Scored) -> None:
    if not result.found:
        say("No session was found in that time. --since goes further back; --from looks elsewhere.")
        return
    for each in result.scores:
        marks = f"goal {each.goal:g}, tool {each.tool:g}, weakest in {each.dimension}"
        low = " (low)" if each.is_low else ""
        say(f"{each.session.id}: {marks}{low}", "yellow" if low else "")
        say(f"  {each.reason}")
    others = {
        "low": sum(each.is_low for each in result.scores),
        "scored before": result.already_scored,
        "skipped for an empty prompt": result.empty,
        "over the limit": result.over_limit,
    }
    notes = "".join(f"; {number:,} {what}" for what, number in others.items() if number)
    say(f"Scored {len(result.scores):,} of {count(result.found, 'session')}{notes}.")


def _finish(result: Scored) -> int:
    return finish(
        result.errors, result.not_asked, result.interrupted, product="score", skipped="Not scored"
    )
