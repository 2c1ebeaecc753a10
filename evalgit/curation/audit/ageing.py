"""The findings that need history: old drafts, and cases that their rule has left behind."""

import os
import time
from collections.abc import Iterator
from functools import cache

from evalgit.base.terminal import command, some
from evalgit.curation.audit.coverage import independent_refs, named_parts
from evalgit.curation.audit.findings import Finding, about
from evalgit.curation.audit.past import MOST_CASE_BYTES, Past, drafting, wording
from evalgit.git.listing import object_id
from evalgit.git.repository import Repository
from evalgit.suite.admission import Admission
from evalgit.suite.entries import Entry
from evalgit.suite.loading import location
from evalgit.suite.refs import Refs
from evalgit.suite.sections import labelled, markdown

OLD_DRAFT_DAYS = 30
_MOST_RULE_BYTES = 16 << 20

_Rules = dict[tuple[str, ...], list[tuple[str, str]]]


def aged(admission: Admission, entries: list[Entry]) -> tuple[list[Finding], list[str]]:
    """The findings, and notes on what history could not tell."""
    refs, repo = admission.refs, admission.suite.snapshot.repo
    drafts = [entry for entry in entries if entry.case.tier == "draft"]
    bound = [entry for entry in entries if entry.case.is_live and entry.case.affected_by]
    lists = {listed for entry in bound for listed in independent_refs(entry.case)}
    rules = {listed: named_parts(refs, listed) for listed in lists}
    notes = []
    if any(entry.private for entry in bound):
        notes.append("git holds no private case, so changes to their rules are not looked for.")
    if not (drafts or bound) or not (head := repo.resolve("HEAD")):
        return list(_old_drafts(repo, drafts, None)), notes
    past = Past(repo, head, {path for parts in rules.values() for path, _ in parts})
    if repo.text("rev-parse", "--is-shallow-repository") == "true":
        notes.append("This clone is shallow, so cases look newer: git fetch --unshallow")
    if past.is_cut_short:
        limit = f"{MOST_CASE_BYTES >> 20} MiB"
        notes.append(f"Only the last {limit} of case history was read, so old cases look newer.")
    public = [entry for entry in bound if not entry.private]
    return [*_old_drafts(repo, drafts, past), *_at_risk(refs, public, rules, past)], notes


def _old_drafts(repo: Repository, drafts: list[Entry], past: Past | None) -> Iterator[Finding]:
    for entry in drafts:
        if past and not entry.private and drafting(entry) in past.since:
            since: float = past.commits[past.since[drafting(entry)]].time
        else:
            # git has never seen it, and it is at least as old as its file.
            since = os.path.getmtime(location(repo, entry.path))
        if (days := int((time.time() - since) / 86_400)) >= OLD_DRAFT_DAYS:
            keep, drop = (command("case", verb, entry.case.id) for verb in ("ratify", "discard"))
            message = f"it has been a draft for at least {days:,} days, and gates nothing"
            yield about(entry, "old_draft", message, f"Run `{keep}` or `{drop}`.")


def _at_risk(refs: Refs, entries: list[Entry], rules: _Rules, past: Past) -> Iterator[Finding]:
    dated = [(each, past.since[wording(each)]) for each in entries if wording(each) in past.since]
    keys = {(listed, number) for each, number in dated for listed in independent_refs(each.case)}
    changed = _changed_rules(refs, keys, rules, past)
    remedy = "Check it against the rule as it is now. Update it, or say in `notes` that it holds."
    for entry, number in dated:
        lists = independent_refs(entry.case)
        if names := [name for listed in lists for name in changed[listed, number]]:
            commit = past.commits[number].id[:8]
            message = f"{some(names)} changed after the case was written in {commit}"
            yield about(entry, "at_risk", message, remedy)


def _changed_rules(
    refs: Refs, keys: set[tuple[tuple[str, ...], int]], rules: _Rules, past: Past
) -> dict[tuple[tuple[str, ...], int], list[str]]:
    """For each `affected_by` list and commit, the parts that read differently now."""

    @cache
    def current(path: str) -> str:
        return object_id(refs.snapshot.below(path)[path])

    suspects = {
        (listed, number): [
            (path, label, blob)
            for path, label in rules[listed]
            if (blob := past.blob_at(path, number)) and blob != current(path)
        ]
        for listed, number in keys
    }
    by_blob: dict[str, set[tuple[str, str]]] = {}
    for path, label, blob in (each for found in suspects.values() for each in found):
        by_blob.setdefault(blob, set()).add((path, label))
    # A version that is too large to compare is known only to differ as a whole file.
    unread = {blob for blob, size in past.sizes(by_blob).items() if size > _MOST_RULE_BYTES}
    by_blob = {blob: parts for blob, parts in by_blob.items() if blob not in unread}
    refs.load({path for parts in by_blob.values() for path, _ in parts})
    now = cache(lambda path, label: _words(refs.text(path), label))
    differing = {
        (path, label, blob)
        for blob, content in past.repo.read_objects(by_blob)
        for path, label in by_blob[blob]
        if _words(markdown(content), label) != now(path, label)
    }
    return {
        key: [
            f"{path}#{label}" if label and blob not in unread else path
            for path, label, blob in found
            if blob in unread or (path, label, blob) in differing
        ]
        for key, found in suspects.items()
    }


def _words(text: str, label: str) -> list[str]:
    """Wrapping a rule anew does not change it."""
    return (" ".join(part.text for part in labelled(text, label)) if label else text).split()
