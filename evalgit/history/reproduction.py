"""Whether a draft's latest trial shows the failure that the draft was written for."""

from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import command, excerpt
from evalgit.evidence.assessment import Assessment
from evalgit.history.trial import latest_trial
from evalgit.suite.entries import Entry


class Reproduction(Struct, frozen=True):
    words: str
    reproduces: bool = False


def reproduction(assessment: Assessment, entry: Entry) -> Reproduction:
    unknown = "so nothing shows that it reproduces a failure"
    again = f"{unknown}. To try it: {command('run', entry.case.id)}"
    try:
        trial = latest_trial(assessment, entry.case.id)
    except EvalgitError:
        return Reproduction(f"It has no finished trial, {again}")
    if not trial.current:
        return Reproduction(f"It or its inputs changed after its last trial, {again}")
    if trial.status == "passed":
        return Reproduction(
            "It does not reproduce a failure: its latest trial passed. "
            "Either the fault is mended, or the prompt lacks what caused it."
        )
    failures = [each.notes for each in trial.checks if each.status == "failed"]
    if trial.status != "failed" or not failures:
        return Reproduction(f"Its latest trial reached no verdict, {again}")
    note = excerpt(failures[0], 200)
    if note.startswith(("no teeth", "the answer is empty")):
        return Reproduction(f"It failed for another cause, {unknown}: {note}")
    return Reproduction(f"It reproduces the failure: {note}", reproduces=True)
