"""`show`."""

import textwrap

import click
import msgspec

from evalgit.cli.options import json_option
from evalgit.errors import FINE, EvalgitError
from evalgit.evidence.answers import Outcome
from evalgit.evidence.assessment import Assessment
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.history.trial import TrialDetail, latest_trial
from evalgit.terminal import command, say, say_json, suggestion

_STYLES = {"passed": "green", "failed": "red"}


@click.command()
@click.argument("name", metavar="ID")
@json_option
def show(name: str, as_json: bool) -> int:
    """Print a case's latest trial: the answer, the tool calls and each verdict."""
    assessment = Assessment(Snapshot.of_worktree(Repository()), private=True)
    entries = assessment.suite.entries
    if name not in entries:
        raise EvalgitError(f"no case has the id `{name}`.{suggestion(name, entries)}")
    detail = latest_trial(assessment, name)
    if as_json:
        say_json(detail)
    else:
        _show_trial(detail)
    return FINE


def _show_trial(detail: TrialDetail) -> None:
    say(f"{detail.id}: {detail.status} at {detail.at}", _STYLES.get(detail.status, "yellow"))
    say(detail.report or "It is in no report, so it is not evidence.", "dim")
    if not detail.current:
        say("The case or its inputs have changed since.", "yellow")
    answer = detail.answer
    responses = [*answer.earlier, answer.response] if answer else []
    for number, prompt in enumerate(detail.prompts):
        _section("Prompt", prompt)
        if answer and number < len(responses):
            _section(f"Answer from {answer.model}" if answer.model else "Answer", responses[number])
    if answer and answer.trajectory is not None:
        calls = (
            f"{call.tool} {msgspec.json.encode(call.input).decode()}" + "  (denied)" * call.denied
            for call in answer.trajectory
        )
        _section("Tool calls", "\n".join(calls))
    if answer and answer.retrieved is not None:
        _section("Retrieved", "\n".join(answer.retrieved))
    say("\nChecks", "bold")
    for outcome in detail.checks:
        _show_outcome(outcome)
    if detail.prompts and not detail.cached:
        again = command("run", "--all", detail.id)
        say(f"\nWhole answers stay on the machine that got them. To ask again: {again}", "dim")


def _show_outcome(outcome: Outcome) -> None:
    notes = f": {outcome.notes}" if outcome.notes else ""
    say(f"  {outcome.status:7} {outcome.evaluator}{notes}", _STYLES.get(outcome.status, "yellow"))
    for verdict in outcome.verdicts:
        mark = (
            f"{verdict.score:.2f}"
            if verdict.score is not None
            else ("pass" if verdict.passed else "fail")
        )
        say(f"          {mark}  {' '.join(verdict.claim.split())}")
        say(textwrap.indent(verdict.explanation, " " * 16), "dim")


def _section(title: str, text: str) -> None:
    say(f"\n{title}", "bold")
    say(textwrap.indent(text.rstrip().replace("\r\n", "\n") or "(none)", "  "))
