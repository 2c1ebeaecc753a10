"""A diff for a terminal, or as Markdown for a pull request. What was weakened comes first."""

import re

from evalgit.base.terminal import count, excerpt, printable, say, some
from evalgit.gate.weakening.record import grouped, recording_command, show_weakened
from evalgit.history.diff import Change, Diff
from evalgit.suite.discovery import suite_name
from evalgit.suite.per_suite import PerSuite

_MOST_ROWS = 25
_STYLES = {"regressed": "red", "fixed": "green", "added": "cyan", "unproven": "yellow"}
_HOW_TO_RECORD = "To record a reason, put your own words in place of"


def show_diff(diff: Diff) -> None:
    for note in diff.review.notes:
        say(note, "yellow")
    show_weakened(diff.review.weakened)
    for name, style in _STYLES.items():
        rows, rest = _rows(getattr(diff, name))
        for ids, change in rows:
            say(f"  {name:10} {some(ids, 8)}  ({_movement(change)})", style)
            for line in _evidence(change).splitlines():
                say(f"  {'':10} {line}")
            if change.report and name != "added":
                say(f"  {'':10} {change.report}", "dim")
        if rest:
            say(f"  {name:10} and {rest:,} more; --json lists them all", style)
        if rows:
            say()
    for flips in diff.flipped:
        say(f"  {'flipped':10} {flips.id}", "yellow")
        for line in flips.lines:
            say(f"  {'':10} {line}")
        say()
    say(f"{_summary(diff)} ({diff.review.base[:8]}..{diff.commit[:8]})", "bold")
    say(_verdict(diff), "green" if diff.passes else "red")
    if diff.review.blocking:
        say(f"{_HOW_TO_RECORD} <reason>: {recording_command(diff.review.weakened)}")


def as_markdown(suites: PerSuite[Diff]) -> str:
    sections = []
    for folder in suites.folders:
        title = "## Evals" if suites.alone else f"## Evals in {_code(suite_name(folder))}"
        if folder in suites.errors:
            sections.append(f"{title}: cannot verify\n\n{_code(suites.errors[folder])}")
        else:
            sections.append(_section(title, suites.found[folder]))
    return "\n\n".join(sections)


def _section(title: str, diff: Diff) -> str:
    span = f"`{diff.review.base[:8]}..{diff.commit[:8]}`"
    lines = [f"{title}: {_summary(diff)}", "", f"{_verdict(diff)} ({span})"]
    for note in diff.review.notes:
        lines += ["", f"> {_code(note)}"]
    if groups := grouped(diff.review.weakened):
        lines += ["", "### Weakened", ""]
    for ids, first in groups[: _MOST_ROWS * 2]:
        reason = f" Reason: {_code(first.reason)}" if first.reason else ""
        flag = " **No reason on record.**" if first.blocks else ""
        lines.append(f"- {_code(some(ids, 8))}: {_code(first.message)}.{reason}{flag}")
    if rest := len(groups[_MOST_ROWS * 2 :]):
        lines.append(f"- and {rest:,} more")
    if diff.review.blocking:
        command = printable(recording_command(diff.review.weakened)).replace("\n", " ")
        lines += ["", f"{_HOW_TO_RECORD} `<reason>`:", "", f"    {command}"]
    for name in _STYLES:
        rows, rest = _rows(getattr(diff, name))
        lines += ["", f"### {name.capitalize()}", ""] if rows else []
        for ids, change in rows:
            evidence = f": {_code(_evidence(change))}" if change.evidence else ""
            report = f" ({_code(change.report)})" if change.report and name != "added" else ""
            lines.append(f"- {_code(some(ids, 8))}, {_movement(change)}{evidence}{report}")
        lines += [f"- and {rest:,} more"] if rest else []
    lines += ["", "### Rows that flipped", ""] if diff.flipped else []
    for flips in diff.flipped[:_MOST_ROWS]:
        lines.append(f"- {_code(flips.id)}: {'; '.join(map(_code, flips.lines))}")
    return "\n".join(lines)


def _code(text: str) -> str:
    """In a code span nothing is a link, a tag, an image or a mention."""
    line = printable(excerpt(text, 400))
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _rows(changes: list[Change]) -> tuple[list[tuple[list[str], Change]], int]:
    """The cases that changed in the same way, and how many cases there is no room for."""
    groups: dict[object, tuple[list[str], Change]] = {}
    for change in changes:
        key = change.before, change.after, change.evidence, change.report, change.redline
        groups.setdefault(key, ([], change))[0].append(change.id)
    rows = list(groups.values())
    return rows[:_MOST_ROWS], sum(len(ids) for ids, _ in rows[_MOST_ROWS:])


def _movement(change: Change) -> str:
    states = " → ".join(filter(None, (change.before, change.after))).replace("_", " ")
    return f"red line, {states}" if change.redline else states


def _evidence(change: Change) -> str:
    return (
        f"was: {change.evidence}"
        if change.after == "passed" and change.evidence
        else change.evidence
    )


def _summary(diff: Diff) -> str:
    sizes = {"weakened": len({each.id for each in diff.review.weakened})}
    sizes |= {name: len(getattr(diff, name)) for name in _STYLES}
    sizes["with rows that flipped"] = len(diff.flipped)
    return ", ".join(f"{size:,} {name}" for name, size in sizes.items() if size) or "No change"


def _verdict(diff: Diff) -> str:
    if not diff.review.blocking:
        return diff.headline
    cause = f"{count(len(diff.review.blocking), 'weakening')} with no reason on record"
    return f"Blocked by {cause}" if diff.green else f"{diff.headline}; and by {cause}"
