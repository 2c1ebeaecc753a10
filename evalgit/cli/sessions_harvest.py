"""`sessions harvest`, and `case add --from-correction`: the judge writes, curation adds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click
from msgspec import Struct

from evalgit.base.errors import EvalgitError, TrialError
from evalgit.base.processes import Processes
from evalgit.base.terminal import command, count, say, say_json, some, warn
from evalgit.checks.judge import Judge
from evalgit.cli.case_add import added_as_json
from evalgit.cli.options import json_option
from evalgit.cli.place import current_suite
from evalgit.cli.progress import ProgressBar
from evalgit.cli.sessions_outcome import finish
from evalgit.cli.spending import go_ahead, max_calls_option, name_judge, yes_option
from evalgit.curation.adding import prepare_private
from evalgit.curation.harvested import Harvested, Unsaved, add_draft, remember
from evalgit.curation.listing import whole_suite
from evalgit.git.repository import Repository
from evalgit.responders.base import Question
from evalgit.running.calls import Callers, OverBudget
from evalgit.running.scheduler import run_all
from evalgit.running.spending import spending_of
from evalgit.sessions import harvesting
from evalgit.sessions.finding import is_in_place, read_events
from evalgit.sessions.harvesting import Origin
from evalgit.sessions.records import Score
from evalgit.sessions.scores import load_scores
from evalgit.sessions.scoring import NOT_SENT, required_judge
from evalgit.suite.loading import Suite

_Write = Callable[[Judge], dict[str, Any]]


class Harvest(Struct):
    """Each draft that was due ends in `added`, `duplicates`, `errors` or `not_asked`."""

    added: list[str] = []
    cases: list[dict[str, object]] = []  # As `case add` gives them.
    harvested_before: int = 0
    vanished: list[str] = []
    duplicates: dict[str, str] = {}
    errors: dict[str, str] = {}
    not_asked: list[str] = []
    interrupted: bool = False


@click.command()
@yes_option
@max_calls_option
@json_option
def harvest(yes: bool, max_calls: int | None, as_json: bool) -> int:
    """Turn each session that scored low into a private draft.

    A session is harvested once. It exits 2 if one that was due got no draft.
    """
    return _report(_harvest_sessions(current_suite(), yes, max_calls), as_json)


def harvest_now(repo: Repository, yes: bool, max_calls: int | None) -> int:
    return _report(_harvest_sessions(repo, yes, max_calls), as_json=False)


def harvest_correction(repo: Repository, text: str, given: dict[str, Any], as_json: bool) -> int:
    """The fields that the person gave are laid over those that the judge wrote."""
    suite, origin, result = whole_suite(repo), harvesting.correction_origin(text), Harvest()
    privacy = suite.config.privacy
    material = harvesting.correction_exhibits(text, given, privacy)

    def write(judge: Judge) -> dict[str, Any]:
        return harvesting.draft_of_correction(judge, origin, material, privacy) | given

    if Harvested(suite).has(origin.id, origin.source):
        result.harvested_before = 1
    else:
        _announce(suite, "the correction", 1, yes=True, max_calls=None)
        _draft_all(suite, {origin: write}, None, result)
    return _report(result, as_json)


def _harvest_sessions(repo: Repository, yes: bool, max_calls: int | None) -> Harvest:
    suite, result = whole_suite(repo), Harvest()
    harvested = Harvested(suite)
    due: dict[Origin, _Write] = {}
    low = (score for score in load_scores(repo) if score.is_low)
    for score in sorted(low, key=lambda each: min(each.goal, each.tool)):
        origin = harvesting.session_origin(score.session)
        if harvested.has(origin.id, origin.source):
            result.harvested_before += 1
        elif not is_in_place(score.session):
            result.vanished.append(score.session.id)
        else:
            due[origin] = partial(_write_from_session, suite, score)
    if due:
        what = f"the messages and tool calls of {count(len(due), 'session')}"
        _announce(suite, what, len(due), yes, max_calls)
        _draft_all(suite, due, max_calls, result)
    return result


def _write_from_session(suite: Suite, score: Score, judge: Judge) -> dict[str, Any]:
    events = list(read_events(score.session))
    if not any(event.kind == "person" for event in events):
        raise EvalgitError(f"{score.session.path} no longer holds the session")
    return harvesting.draft_of_session(judge, score, events, suite.config.privacy)


def _announce(suite: Suite, what: str, calls: int, yes: bool, max_calls: int | None) -> None:
    judge = required_judge(suite.config)
    [route] = spending_of({"judge": judge}, {"judge": calls}, suite.snapshot.repo.root).routes
    warn(f"This sends {what} to the judge:", "")
    name_judge(route, judge, max_calls)
    go_ahead(yes, "no session was sent")


def _draft_all(
    suite: Suite, due: dict[Origin, _Write], max_calls: int | None, result: Harvest
) -> None:
    settings, processes = required_judge(suite.config), Processes()
    prepare_private(suite.snapshot.repo)  # If it refuses, nothing has been paid for.
    panel = Callers({"judge": settings}, suite.snapshot, processes, max_calls)
    ended: set[Origin] = set()
    unsaved: set[Origin] = set()

    def judge(prompt: str) -> str:
        return panel.ask("judge", Question([prompt])).response

    def draft(origin: Origin) -> None:
        try:
            if unsaved:
                raise EvalgitError(NOT_SENT)
            _add(suite.snapshot.repo, origin, due[origin](judge), result)
        except OverBudget:
            return
        except (TrialError, EvalgitError) as error:
            result.errors[origin.source] = str(error)
            if isinstance(error, Unsaved):
                unsaved.add(origin)
        ended.add(origin)

    if asked := [origin for origin in due if panel.promise(settings.calls_for(1))]:
        with ProgressBar() as progress:
            result.interrupted = not run_all(
                asked,
                draft,
                suite.config.jobs,
                processes,
                lambda done: progress(done, len(asked), []),
                lambda: panel.prepare("judge"),
                settings.is_model,
            )
    result.added.sort()
    result.cases.sort(key=lambda case: str(case["id"]))
    result.not_asked = [origin.source for origin in due if origin not in ended]


def _add(repo: Repository, origin: Origin, fields: dict[str, Any], result: Harvest) -> None:
    added = add_draft(repo, fields)
    result.cases.append(added_as_json(added))
    if added.added:
        result.added.append(added.id)
    elif added.outcome == "same case":
        result.duplicates[origin.source] = added.same_as
    else:
        raise EvalgitError(added.reason)
    remember(repo, origin.id)


def _report(result: Harvest, as_json: bool) -> int:
    if as_json:
        say_json(result)
    else:
        _show(result)
    if result.vanished:
        warn(f"No draft, because the transcript is gone: {some(result.vanished)}")
    return finish(
        result.errors, result.not_asked, result.interrupted, product="draft", skipped="No draft"
    )


def _show(result: Harvest) -> None:
    if result == Harvest():
        say(f"No session has a low score. To score some: {command('sessions', 'score')}")
        return
    for source, twin in result.duplicates.items():
        say(f"Not added: {source} gave the same case as {twin}.")
    names = f": {some(result.added)}" if result.added else ""
    before = f"; {result.harvested_before:,} harvested before" if result.harvested_before else ""
    say(f"Added {count(len(result.added), 'private draft')}{names}{before}.")
    if result.added:
        say(f"To see whether one reproduces the failure: {command('run', result.added[0])}")
        say(f"To decide on each: {command('case', 'review')}", "bold")
