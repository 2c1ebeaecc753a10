"""`case`: adding, reading and retiring the cases of the golden set."""

import select
import sys
from collections.abc import Callable
from typing import Any

import click

from evalgit.cases.breakdown import breakdowns
from evalgit.cases.entries import Entry
from evalgit.cases.writing import render
from evalgit.cli.case_import import import_cases
from evalgit.cli.options import json_option
from evalgit.curation import adding, composing, listing, promotion, tiers
from evalgit.errors import BLOCKED, FINE, EvalgitError
from evalgit.git.repository import Repository
from evalgit.hooks.reserved import current_agent
from evalgit.terminal import command, count, excerpt, say, say_json, some, warn

_Function = Callable[..., Any]
_TIERS = click.Choice(["draft", "active", "stable", "archived"], case_sensitive=False)
_METHODS = click.Choice(["programmatic", "llm", "behavior"], case_sensitive=False)
_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")
_reveal = click.option("--private", "reveal", is_flag=True, help="Show private cases in full.")


def _many(flag: str, field: str, text: str) -> Callable[[_Function], _Function]:
    return click.option(flag, field, multiple=True, metavar="TEXT", help=f"{text} Repeatable.")


@click.group()
def case() -> None:
    """Add, list, ratify, publish and retire cases."""


case.add_command(import_cases, "import")


@case.command()
@click.option("--id", help="The case's name; made up if left out.")
@click.option("--prompt", help="What the subject is asked. Without it, YAML is read from stdin.")
@_many("--contains", "expected_response_contains", "The answer must hold this.")
@_many("--excludes", "expected_response_excludes", "The answer must not hold this.")
@_many("--matches", "expected_response_matches", "The answer must match this regex.")
@_many("--assert", "assertions", "A judge must find this true.")
@_many("--affected-by", "affected_by", "A file or rule that the case protects.")
@_many("--tag", "tags", "A tag.")
@click.option("--negative-example", help="An answer that the judge must fail.")
@click.option("--title")
@click.option("--category")
@click.option("--dimension")
@click.option("--source", help="Where the case came from, such as incident:42.")
@click.option("--subject", help="One of the config's `subjects`.")
@click.option("--draft", is_flag=True, help="Keep it out of the gate until it is ratified.")
@click.option("--public", is_flag=True, help="Write a file under Eval/cases/, to be committed.")
@json_option
def add(draft: bool, public: bool, as_json: bool, **flags: Any) -> int:
    """Admit and add a case, from flags or from YAML on stdin. It is private by default."""
    repo = Repository()
    fields = {name: value for name, value in flags.items() if value not in (None, ())}
    if draft or current_agent():
        fields["tier"] = "draft"
    judges_a_rule = "assertions" in fields and "affected_by" in fields
    content = b""
    # Where the flags are a whole case, a pipe that stays silent is not waited for.
    patience = 2 if judges_a_rule else None
    if not ("prompt" in fields or sys.stdin.isatty()) and select.select([0], [], [], patience)[0]:
        content = sys.stdin.buffer.read()
    if "prompt" in fields or (judges_a_rule and not content.strip()):
        cases, comments = composing.from_flags(fields)
    else:
        cases, comments = composing.from_yaml(content, fields)
    results = adding.add_cases(repo, cases, public=public, comments=comments)
    if as_json:
        say_json({"cases": [_added_as_json(result) for result in results]})
    else:
        for given, result in zip(cases, results, strict=True):
            _say_added(result, given.get("tier") == "draft")
    return FINE if all(result.added for result in results) else BLOCKED


@case.command("list")
@click.option("--category", multiple=True)
@click.option("--tier", multiple=True, type=_TIERS)
@click.option("--method", multiple=True, type=_METHODS)
@click.option("--dimension", multiple=True)
@click.option("--origin", multiple=True, help="The part of `source` before its colon.")
@click.option("--tag", "tags", multiple=True)
@_reveal
@json_option
def list_cases(tags: tuple[str, ...], reveal: bool, as_json: bool, **facets: Any) -> int:
    """List the cases, and count them by category, tier, method, dimension and origin."""
    entries = listing.whole_suite(Repository()).entries.values()
    chosen = listing.select((listing.project(e, reveal=reveal) for e in entries), facets, tags)
    rows, counts = list(map(listing.row, chosen)), breakdowns(entry.case for entry in chosen)
    if as_json:
        say_json({"cases": rows, "breakdowns": counts})
        return FINE
    width = min(40, max((len(row["id"]) for row in rows), default=0))
    for row in rows:
        kind = f"{row['tier']:8}  {row['method']:12}  {'private' if row['private'] else 'public':7}"
        say(f"{row['id']:{width}}  {kind}  {excerpt(row['title'] or '', 50)}".rstrip())
    say(f"{len(rows):,} of {count(len(entries), 'case')}.", "bold")
    for facet, numbers in counts.items() if rows else ():
        say(f"  {facet}: {some([f'{excerpt(name)} {n:,}' for name, n in numbers.items()], 12)}")
    return FINE


@case.command()
@click.argument("case_id", metavar="ID")
@_reveal
@json_option
def show(case_id: str, reveal: bool, as_json: bool) -> int:
    """Print a case. Of a private one, only its labels."""
    [entry] = listing.find(listing.whole_suite(Repository()), [case_id])
    detail = listing.detail(entry, reveal=reveal)
    if as_json:
        say_json(detail)
        return FINE
    say(f"# {entry.where}{'' if entry.is_stamped else ', not stamped'}", "dim")
    say(render(detail["case"]).removesuffix("\n"))
    if detail["withheld"]:
        say(f"# Private. For the rest: {command('case', 'show', case_id, '--private')}", "dim")
    return FINE


@case.command()
@_ids
@click.option("--watch", is_flag=True, help="Run and report it, but never block on it.")
def ratify(ids: tuple[str, ...], watch: bool) -> int:
    """Make drafts active. Only a person does this."""
    if current_agent():
        again = command("case", "ratify", *ids, *["--watch"] * watch)
        raise EvalgitError(
            "`case ratify` is for a person, and this shell is an agent's. "
            f"Ask the person to run this in a terminal of their own: {again}"
        )
    _say_changed("Ratified", tiers.ratify(Repository(), ids, watch=watch))
    say(f"To record results: {command('run')}", "bold")
    return FINE


@case.command()
@_ids
def discard(ids: tuple[str, ...]) -> int:
    """Delete drafts, and remember not to harvest them again."""
    _say_changed("Discarded", tiers.discard(Repository(), ids))
    return FINE


@case.command()
@_ids
@click.option("--reason", required=True, help="Why; it is written into the case.")
def archive(ids: tuple[str, ...], reason: str) -> int:
    """Retire cases. They stay in their files and no longer run."""
    _say_changed("Archived", tiers.archive(Repository(), ids, reason))
    return FINE


@case.command()
@click.argument("case_id", metavar="ID")
def promote(case_id: str) -> int:
    """Move a private case to the public set, through the privacy gate."""
    say(f"Moved {case_id} to {promotion.promote(Repository(), case_id)}.")
    say(f"Private results are never pushed. To record public ones: {command('run')}", "bold")
    return FINE


@case.command("promote-stable")
def promote_stable() -> int:
    """Mark as stable each active case with ten passes in a row."""
    from evalgit.history.runs import all_reports

    repo = Repository()
    changed, refused = tiers.promote_stable(repo, all_reports(repo))
    for message in refused.values():
        warn(message)
    if changed:
        _say_changed("Now stable:", changed)
    elif not refused:
        say(f"No active case has {tiers.STABLE_AFTER} passes in a row.")
    return BLOCKED if refused else FINE


def _say_changed(verb: str, entries: list[Entry]) -> None:
    say(f"{verb} {some([entry.case.id for entry in entries])}.")


def _added_as_json(result: adding.Added) -> dict[str, object]:
    return {
        "id": result.id,
        "outcome": result.outcome,
        "file": result.path,
        "problems": [{"gate": each.gate, "message": each.message} for each in result.problems],
    }


def _say_added(result: adding.Added, is_draft: bool) -> None:
    if not result.added:
        say(f"Not added: {result.id}: {result.reason}", "red")
        return
    say(f"Added {result.id} to {result.path}{' as a draft' * is_draft}.")
    if result.problems:
        say(f"It is not stamped: {result.reason}", "yellow")
    if is_draft:
        say(f"A person makes it active with: {command('case', 'ratify', result.id)}", "bold")
