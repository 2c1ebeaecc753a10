"""Digest scheme 1, frozen, so that the results which name it still count."""

from collections.abc import Collection
from hashlib import sha256

import msgspec

from evalgit.evidence.agent_files import agent_files, agent_patterns
from evalgit.evidence.binding import Binding
from evalgit.evidence.input_sets import WHOLE_TREE, InputSet
from evalgit.evidence.named_files import command_patterns, support_patterns
from evalgit.evidence.used import View
from evalgit.git.listing import Files
from evalgit.suite.admission import Admission
from evalgit.suite.check_kinds import named, naming_values
from evalgit.suite.config import Responder
from evalgit.suite.entries import Entry
from evalgit.suite.refs import select_inputs
from evalgit.suite.roles import CONFIG_ROLES, RESPONDER_ROLES
from evalgit.suite.schema import Case
from evalgit.suite.stamps import canonical, fingerprint

SCHEME = 1


class Binder:
    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._snapshot = admission.suite.snapshot
        self._config = admission.suite.config
        self._roleless = {
            key: fingerprint(value)[:16]
            for key, value in msgspec.to_builtins(self._config).items()
            if key not in CONFIG_ROLES
        }
        self.view = View(self._snapshot)
        self._sets: dict[object, InputSet] = {}
        self._agent_files: dict[str, Files] = {}
        self._combinations: dict[object, tuple[tuple[InputSet, ...], str, str]] = {}

    def prefetch(self, entries: Collection[Entry]) -> None:
        """List what these cases read, with as few git processes as can be."""
        patterns: list[str] = []
        for case in {_binding_key(entry.case, ()): entry.case for entry in entries}.values():
            patterns += _check_patterns(case) + WHOLE_TREE * _reads_whole_tree(case)
            if case.prompts and (subject := self._config.subject_of(case)):
                patterns += _subject_inputs(subject, case) + support_patterns(subject)
                patterns += agent_patterns(subject.agent) if subject.agent else ()
            if case.is_judged and self._config.judge:
                patterns += support_patterns(self._config.judge)
        self._admission.prefetch(entries, patterns)

    def bind(self, entry: Entry) -> Binding:
        refs = entry.case.affected_by
        key = _binding_key(entry.case, self._admission.refs.stand_ins(refs) if refs else ())
        if key not in self._combinations:
            self._combinations[key] = self._combine(entry.case)
        sets, all_ids, answer_ids = self._combinations[key]
        digest = sha256(f"{SCHEME} {entry.tested} {all_ids}".encode()).hexdigest()
        return Binding(digest, sets, answer_ids, self.view)

    def _combine(self, case: Case) -> tuple[tuple[InputSet, ...], str, str]:
        sets = [InputSet({}, settings=self._roleless)] if self._roleless else []
        if case.prompts and (subject := self._config.subject_of(case)):
            sets.append(self.shared("subject", subject, _subject_inputs(subject, case)))
        if _reads_whole_tree(case):
            sets.append(self.shared("tree", Responder(), WHOLE_TREE))
        patterns = named(case, "pattern")
        own = select_inputs(self._snapshot, patterns)
        own |= self._admission.refs.files_of(case.affected_by or [])
        own |= select_inputs(self._snapshot, _command_patterns(case))
        for path in named(case, "file"):
            own |= self._snapshot.follow([f"./{path}"])
        # A file counts once, so naming an input again in `affected_by` makes nothing stale.
        for other in sets:
            for path in own.keys() & other.files.keys():
                del own[path]
        if own:
            sets.append(InputSet(own, [*(case.affected_by or ()), *patterns]))
        answer_ids = " ".join(each.id for each in sets)
        if case.is_judged and (judge := self._config.judge):
            sets.append(self.shared("judge", judge, judge.inputs or []))
        return tuple(sets), " ".join(each.id for each in sets), answer_ids

    def shared(self, role: str, responder: Responder, inputs: list[str]) -> InputSet:
        key = role, canonical(responder), *inputs
        if key not in self._sets:
            files = select_inputs(self._snapshot, inputs)
            files |= select_inputs(self._snapshot, support_patterns(responder))
            # A judge runs outside the project, and the whole tree already holds an agent's files.
            has_all = inputs == WHOLE_TREE and not self._snapshot.repo.folder
            if role == "subject" and responder.agent and not has_all:
                files |= self._loaded_by(responder.agent)
                inputs = inputs + agent_patterns(responder.agent)
            settings = {
                f"{role}.{name}": fingerprint(value)[:16]
                for name, value in msgspec.to_builtins(responder).items()
                if RESPONDER_ROLES.get(name, "term") == "term"
            }
            self._sets[key] = InputSet(files, inputs, settings)
        return self._sets[key]

    def _loaded_by(self, agent: str) -> Files:
        if agent not in self._agent_files:
            self._agent_files[agent] = agent_files(self._snapshot, agent)
        return self._agent_files[agent]


def _binding_key(case: Case, refs: tuple[str, ...]) -> object:
    """Cases with the same key have the same inputs, if `refs` stands for their `affected_by`."""
    roles = bool(case.prompts), case.is_judged, case.subject
    naming = naming_values(case)
    if any(naming) or case.inputs is not None:
        return roles, refs, bool(case.affected_by), canonical((case.inputs, naming))
    return roles, refs


def _subject_inputs(subject: Responder, case: Case) -> list[str]:
    inputs = subject.inputs if case.inputs is None else case.inputs
    return WHOLE_TREE if inputs is None else inputs


def _reads_whole_tree(case: Case) -> bool:
    return not case.affected_by and bool(named(case, "command"))


def _command_patterns(case: Case) -> list[str]:
    return command_patterns("\n".join(named(case, "command")))


def _check_patterns(case: Case) -> list[str]:
    files = [f"./{path}" for path in named(case, "file")]
    return [*named(case, "pattern"), *_command_patterns(case), *files]
