"""`doctor`."""

import click

from evalgit.base.errors import BLOCKED, FINE, EvalgitError
from evalgit.base.terminal import count, printable, say, say_json
from evalgit.cli.options import json_option
from evalgit.cli.place import current_suite
from evalgit.suite.agent_profiles import PROFILES

_TITLES = {
    "git": "Git hooks",
    **{agent: each.title for agent, each in PROFILES.items()},
    "setup": "Set-up",
}
_STYLES = {"ok": "", "note": "dim", "problem": "red"}


@click.command()
@json_option
def doctor(as_json: bool) -> int:
    """Check that the hooks are live and the set-up is whole."""
    from msgspec.structs import asdict

    from evalgit.setup.doctor.checkup import examine

    repo = current_suite()
    if repo.is_bare:
        raise EvalgitError(f"{repo.root} is bare; run doctor in a working tree")
    areas = examine(repo)
    problems = sum(each.level == "problem" for found in areas.values() for each in found)
    if as_json:
        findings = [
            {"area": area, **{key: text and printable(text) for key, text in asdict(each).items()}}
            for area, found in areas.items()
            for each in found
        ]
        say_json({"ok": not problems, "findings": findings})
        return BLOCKED if problems else FINE
    for area, found in areas.items():
        say(_TITLES[area], "bold")
        for each in found:
            say(f"  {each.level:8} {each.message}", _STYLES[each.level])
            if each.command:
                say(f"{'':11}Run: {each.command}")
            if each.advice:
                say(f"{'':11}{each.advice}")
    say(f"\n{count(problems, 'problem')}." if problems else "\nNothing is wrong.")
    return BLOCKED if problems else FINE
