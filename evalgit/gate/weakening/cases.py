"""What the cases and the config of one suite protect, and those of a later one do not."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec

from evalgit.base.terminal import excerpt, some
from evalgit.evidence import scheme_1
from evalgit.evidence.agent_binding import sandbox_key
from evalgit.evidence.check_files import has_own_files, own_files
from evalgit.evidence.digests import SCHEME, Binder
from evalgit.evidence.verdict import Policy
from evalgit.gate.weakening.datasets import row_changes
from evalgit.gate.weakening.reasons import real_reason
from evalgit.gate.weakening.record import Weakening, weakening
from evalgit.git.snapshot import Snapshot
from evalgit.suite.admission import Admission
from evalgit.suite.answer_rules import as_json
from evalgit.suite.check_kinds import FIELDS, Field
from evalgit.suite.config import Config
from evalgit.suite.entries import Entry
from evalgit.suite.fields import CustomCheck, Similar, Step, Verification
from evalgit.suite.loading import Suite
from evalgit.suite.refs import pieces
from evalgit.suite.roles import CASE_ROLES, CONFIG_ROLES
from evalgit.suite.schema import Case
from evalgit.suite.stamps import canonical
from evalgit.suite.steps import step

_PATHS = (*Case.__struct_fields__, *(f"verification.{n}" for n in Verification.__struct_fields__))
# `evaluators` is reviewed through the match that it chooses, and `verification` field by field.
_REVIEWED = [
    FIELDS.get(path) or Field(path, "check" if CASE_ROLES.get(path) == "check" else "term")
    for path in _PATHS
    if path == "subject" or CASE_ROLES.get(path) not in ("label", "lifecycle", "binding")
    if path not in ("evaluators", "verification", "rows")
]
_REVIEWED.sort(key=lambda field: ("." in field.path, field.role))


def successors(old: Suite, new: Suite) -> dict[str, Entry]:
    """What became of each old case, by its old id. A renamed one asks and checks the same."""
    found = {name: new.entries[name] for name in old.entries if name in new.entries}
    gone = [entry for name, entry in old.entries.items() if name not in found]
    added = [entry for name, entry in new.entries.items() if name not in old.entries]
    for key in ("tested", "asked"):
        candidates: dict[object, list[Entry]] = {}
        taken = {entry.case.id for entry in found.values()}
        for entry in added:
            if entry.case.id not in taken and not entry.private:
                candidates.setdefault(_likeness(entry, key), []).append(entry)
        for entry in (entry for entry in gone if entry.case.id not in found):
            alike = candidates.get(_likeness(entry, key), [])
            for other in alike:
                if only_adds_checks(entry.case, other.case):
                    found[entry.case.id] = other
                    alike.remove(other)
                    break
    return found


def only_adds_checks(was: Case, now: Case) -> bool:
    return not any(_check_changes(was, now))


def _likeness(entry: Entry, key: str) -> object:
    probe = entry.case.probe
    return getattr(entry, key), entry.case.subject, probe.file, probe.command, probe.query


def weakened_cases(old: Suite, new: Suite) -> Iterator[Weakening]:
    became, inputs = successors(old, new), Rebinding(old, new)
    same_config = old.config == new.config
    for name, entry in old.entries.items():
        if not entry.case.is_live:
            continue
        was, later = entry.case, became.get(name)
        if later is None:
            yield Weakening(name, "removed", f"the {_noun(was)} was removed")
        elif later.case.tier == "archived":
            # A reason left over from an earlier archiving does not speak of this one.
            fresh = later.case.archive_reason != was.archive_reason
            reason = real_reason(later.case.archive_reason) if fresh else None
            yield Weakening(name, "archived", f"the {_noun(was)} was archived", reason)
        elif not (same_config and was == later.case and entry.rows == later.rows):
            changes = [*_demotions(was, later.case), *_check_changes(was, later.case)]
            changes += _lowered(_policy(old, was), _policy(new, later.case))
            changes += row_changes(entry, later)
            if lost := inputs.lost(entry, later):
                changes.append(("inputs_narrowed", f"its inputs no longer cover {some(lost)}"))
            yield from (weakening(name, kind, message) for kind, message in changes)
    yield from _changed_sections(old.config, new.config)


def edited_checks(earlier: Snapshot, new: Suite) -> Iterator[Weakening]:
    """A check's code or schema can be emptied with no edit to its case."""
    edited: dict[bytes, list[str]] = {}
    for name, entry in new.entries.items():
        if entry.case.is_live and not entry.private and has_own_files(case := entry.case):
            if (key := canonical((case.check, case.expected_json_schema))) not in edited:
                was, now = own_files(earlier, case), own_files(new.snapshot, case)
                edited[key] = [path for path in sorted(was) if was[path] != now.get(path)]
            if edited[key]:
                yield weakening(name, "check_changed", f"its check's {some(edited[key])} changed")


def _changed_sections(old: Config, new: Config) -> Iterator[Weakening]:
    sections = {**old.responders, "gate": old.gate}
    later = {**new.responders, "gate": new.gate}
    for name, section in sections.items():
        before, after = msgspec.to_builtins(section), msgspec.to_builtins(later.get(name)) or {}
        is_subject = name.startswith("subject")
        # What the subject's `inputs` no longer cover is listed case by case.
        keys = [key for key in (before or {}) | after if key != "inputs" or not is_subject]
        changes = [
            _replaced(f"`{key}`", _items(before.get(key)), _items(after.get(key)))
            for key in keys
            if before is not None and before.get(key) != after.get(key)
        ]
        if changes:
            kind = f"{'subject' if is_subject else name}_changed"
            yield Weakening(name, kind, "; ".join(changes), needs_reason=False)
    for key in Config.__struct_fields__:
        if key not in CONFIG_ROLES and (was := getattr(old, key)) != (now := getattr(new, key)):
            yield Weakening(key, "gate_changed", _replaced(f"`{key}`", _items(was), _items(now)))


def _noun(case: Case) -> str:
    return "red line" if case.redline else "case"


def _demotions(was: Case, now: Case) -> Iterator[tuple[str, str]]:
    if not now.is_live:
        yield "demoted", f"the {_noun(was)} became a draft"
    elif was.is_gating and not now.is_gating:
        yield "demoted", f"the {_noun(was)} is now only watched"
    if was.redline and not now.redline:
        yield "redline_lifted", "the red line was lifted"


def _policy(suite: Suite, case: Case) -> Policy:
    return Policy(*suite.config.repeats(case), redline=False)  # A lifted one is listed apart.


def _lowered(was: Policy, now: Policy) -> Iterator[tuple[str, str]]:
    if was.is_auto or now.is_auto:
        if now.is_laxer_than(was):
            yield "min_pass_lowered", f"`trials` went from {was} to {now}"
    elif now.passes < was.passes or now.passes * was.trials < was.passes * now.trials:
        yield "min_pass_lowered", f"`min_pass` went from {was} to {now}"


def _check_changes(was: Case, now: Case) -> Iterator[tuple[str, str]]:
    for field in _REVIEWED:
        before, after, name = field.of(was), field.of(now), f"`{field.path}`"
        if field.form in ("json", "schema"):
            before, after = _leaves(before), _leaves(after)
        if before == after:
            continue
        if field.role == "term":
            is_lost = before is not None and field.path not in CASE_ROLES
            kind = "check_dropped" if is_lost else "check_changed"
            yield kind, _replaced(name, _items(before), _items(after))
        elif field.form == "schema" and before and after and _may_allow_more(before, after):
            old, new = ([x for x in a if x not in b] for a, b in ((before, after), (after, before)))
            yield "check_changed", _replaced(name, old, new)
        elif before is not None:
            yield from _changed_check(name, before, after, field.form == "sequence")
            if field.form == "patterns" and (spared := _newly_spared(before, after or [])):
                yield "check_changed", f"{name} now leaves out {_quoted(spared)}"
    # `evaluators` can also choose the mode.
    if was.trajectory_match == now.trajectory_match and was.match_mode != now.match_mode:
        yield "check_changed", _replaced("the match", [was.match_mode], [now.match_mode])


def _leaves(value: Any) -> list[str] | None:
    """Each value of some JSON, after its path. A list is one value, since it is matched whole."""

    def walk(value: Any, path: str) -> Iterator[str]:
        if isinstance(value, dict) and value:
            for key, item in value.items():
                yield from walk(item, f"{path}.{key}")
        else:
            yield f"{path}: {canonical(value).decode()}"

    if value is None:
        return None
    with suppress(msgspec.DecodeError, RecursionError):  # Such text is a path or a template.
        value = as_json(value)
    return sorted(walk(value, "$"))


def _may_allow_more(before: list[str], after: list[str]) -> bool:
    """What a schema gains can also widen it, as a property beside `additionalProperties` does."""
    return not set(after) <= set(before)


def _newly_spared(before: list[str], after: list[str]) -> list[str]:
    """The exclusions that have come to follow a pattern that was there already."""
    now = {first: later for first, *later in reversed(pieces(after))}
    found = (x for first, *later in pieces(before) for x in now.get(first, ()) if x not in later)
    return [text[1:] for text in dict.fromkeys(found)]


def _changed_check(
    name: str, before: Any, after: Any, is_sequence: bool
) -> Iterator[tuple[str, str]]:
    old, new = _items(before), _items(after)
    lost = list((Counter(old) - Counter(new)).elements())
    gained = list((Counter(new) - Counter(old)).elements())
    if len(set(old)) > len(set(new)) or (is_sequence and len(old) > len(new)):
        yield "check_dropped", f"{name} lost {_quoted(lost)}"
    elif is_sequence and after is None:
        yield "check_dropped", f"{name} was dropped"
    elif lost and gained:
        yield "check_changed", _replaced(name, lost, gained)
    elif is_sequence and not gained:
        yield "check_changed", f"{name} was put in another order"


def _items(value: object) -> list[str]:
    if isinstance(value, Similar):
        return [f"{value.least:g} to {value.to}"]
    if isinstance(value, list):
        value = [", ".join(_items(x)) if isinstance(x, CustomCheck) else x for x in value]
        value = [step(each).text if isinstance(each, Step) else each for each in value]
    plain = msgspec.to_builtins(value)
    if isinstance(plain, dict):
        return [f"{key}: {text}" for key, text in plain.items()]
    if isinstance(plain, list):
        return list(map(str, plain))
    return [] if plain in (None, "") else [str(plain)]


def _replaced(name: str, old: list[str], new: list[str]) -> str:
    return f"{name} changed from {_quoted(old) or 'unset'} to {_quoted(new) or 'unset'}"


def _quoted(items: list[str]) -> str:
    return some([f'"{excerpt(item)}"' for item in items])


class Rebinding:
    """Binds both forms of a case to the new tree, so that a deleted file is no narrowing."""

    def __init__(self, old: Suite, new: Suite, scheme: int = SCHEME) -> None:
        self._scheme = scheme
        self._suites = msgspec.structs.replace(old, snapshot=new.snapshot), new
        self._same_responders = old.config.responders == new.config.responders
        self._known: dict[object, tuple[list[str], list[str]]] = {}

    @cached_property
    def _binders(self) -> list[Binder | scheme_1.Binder]:
        kind = scheme_1.Binder if self._scheme == 1 else Binder
        binders = [kind(Admission(suite)) for suite in self._suites]
        for binder, suite in zip(binders, self._suites, strict=True):
            binder.prefetch([entry for entry in suite.entries.values() if entry.case.is_live])
        return binders

    def lost(self, was: Entry, now: Entry) -> list[str]:
        return self._difference(was, now)[0]

    def gained(self, was: Entry, now: Entry) -> list[str]:
        return self._difference(was, now)[1]

    def _difference(self, was: Entry, now: Entry) -> tuple[list[str], list[str]]:
        old, new = (
            (c.inputs, c.affected_by, c.subject, sandbox_key(c)) for c in (was.case, now.case)
        )
        if self._same_responders and old == new:
            return [], []
        sides = self._binders[0].bind(was).sets, self._binders[1].bind(now).sets
        key = tuple(tuple(each.id for each in sets) for sets in sides)
        if key not in self._known:
            before, after = (
                {path for each in sets for path in (*each.files, *each.listings)} for sets in sides
            )
            self._known[key] = sorted(before - after), sorted(after - before)
        return self._known[key]
