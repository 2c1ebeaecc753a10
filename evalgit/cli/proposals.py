"""`proposals`."""

from typing import TYPE_CHECKING

import click

from evalgit.base.errors import FINE
from evalgit.base.terminal import command, count, excerpt, printable, say, say_json
from evalgit.cli.options import json_option
from evalgit.cli.place import current_suite

if TYPE_CHECKING:
    from evalgit.sessions.proposals import Outcome, Proposal

_MOST_EVIDENCE = 5
_MOST_TERMS = 5

_all_option = click.option("--all", "everything", is_flag=True, help="Include decided proposals.")
_id_argument = click.argument("name", metavar="ID")
_reason_option = click.option("--reason", default="", help="Why. It is recorded publicly.")


@click.group(invoke_without_command=True)
@_all_option
@json_option
@click.pass_context
def proposals(context: click.Context, everything: bool, as_json: bool) -> int:
    """Review rules proposed from low scores that share a theme.

    \b
    Examples:
      evalgit proposals
      evalgit proposals accept p-3fa977c1 --rule "Use pnpm, never npm."
    """
    if not context.invoked_subcommand:
        context.invoke(list_, everything=everything, as_json=as_json)
    elif everything or as_json:
        raise click.UsageError(f"put the options after `{context.invoked_subcommand}`")
    return FINE


@proposals.command("list")
@_all_option
@json_option
def list_(everything: bool, as_json: bool) -> int:
    """Show the pending proposals and their evidence. This is the default."""
    from evalgit.sessions.proposals import LEAST_EVIDENCE, current_proposals
    from evalgit.sessions.scores import load_scores

    repo = current_suite()
    scores = load_scores(repo)
    found = [p for p in current_proposals(repo, scores) if everything or p.state == "pending"]
    if as_json:
        say_json({"proposals": found})
        return FINE
    for proposal in found:
        _show(proposal)
    if pending := [proposal for proposal in found if proposal.state == "pending"]:
        say(f"Accept, reject or defer each, as in: {command('proposals', 'accept', pending[0].id)}")
    elif not scores:
        say(f"No session has been scored yet. To score some: {command('sessions', 'score')}")
    else:
        say(
            f"No pending proposals from {count(sum(s.is_low for s in scores), 'low score')}. "
            f"A new one needs {LEAST_EVIDENCE} that share a dimension and a theme."
        )
    return FINE


@proposals.command()
@_id_argument
@click.option("--rule", default="", help="The rule in your words. It is recorded publicly.")
@_reason_option
@json_option
def accept(name: str, rule: str, reason: str, as_json: bool) -> int:
    """Record that you take a proposal, and print the rule to paste."""
    return _decide(name, "accepted", rule, reason, as_json)


@proposals.command()
@_id_argument
@_reason_option
@json_option
def reject(name: str, reason: str, as_json: bool) -> int:
    """Turn a proposal down for good."""
    return _decide(name, "rejected", "", reason, as_json)


@proposals.command()
@_id_argument
@_reason_option
@json_option
def defer(name: str, reason: str, as_json: bool) -> int:
    """Put a proposal aside until new evidence joins it."""
    return _decide(name, "deferred", "", reason, as_json)


def _decide(name: str, outcome: "Outcome", rule: str, reason: str, as_json: bool) -> int:
    from evalgit.sessions.proposals import decide
    from evalgit.sessions.scores import load_scores

    repo = current_suite()
    rule, reason = printable(rule).strip(), printable(reason)
    proposal, path = decide(repo, load_scores(repo), name, outcome, rule=rule, reason=reason)
    to_paste = (rule or proposal.rule) if outcome == "accepted" else None
    if as_json:
        say_json({"id": name, "state": outcome, "path": path, "rule": to_paste})
        return FINE
    say(f"{outcome.capitalize()} {name}. Commit {path} to share the decision.")
    if to_paste:
        say(f"No rules file was changed. Paste this into yours:\n\n{to_paste}")
        if not rule:
            say("\nIt quotes the judge, so it is not in the decision. Read it first.", "dim")
    return FINE


def _show(proposal: "Proposal") -> None:
    evidence, theme = proposal.evidence, ", ".join(proposal.terms[:_MOST_TERMS])
    say(f"{proposal.id}  {proposal.state}  {proposal.dimension}: {theme}", "bold")
    say(f"  Rule: {proposal.rule}")
    for score in evidence[-_MOST_EVIDENCE:]:
        lowest = min(score.goal, score.tool)
        say(f"  {lowest:.2f}  {score.session.id}  {excerpt(score.reason, 160)}")
    if len(evidence) > _MOST_EVIDENCE:
        say(f"  and {count(len(evidence) - _MOST_EVIDENCE, 'earlier low score')}")
    say()
