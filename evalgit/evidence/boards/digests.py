"""Binding a board's answers to the roster, prompt, subject and question that they came from."""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.evidence.agent_binding import AgentBinding, bind_agent, is_staged
from evalgit.evidence.digests import SCHEME, Binder
from evalgit.evidence.input_sets import WHOLE_TREE, InputSet
from evalgit.evidence.named_files import support_patterns
from evalgit.evidence.used import View
from evalgit.git.listing import Files
from evalgit.git.patterns import escape, pattern
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.admission import Admission
from evalgit.suite.boards.records import (
    ANNOTATIONS_FILE,
    CHALLENGES_FILE,
    DATASET_FILE,
    BoardSettings,
    Challenge,
    resolve_path,
)
from evalgit.suite.config import Config, Responder
from evalgit.suite.loading import BOARD_SETTINGS, Suite
from evalgit.suite.refs import real_file
from evalgit.suite.schema import Case
from evalgit.suite.stamps import fingerprint

BOARD_RECORDS = (CHALLENGES_FILE, DATASET_FILE, ANNOTATIONS_FILE)

# A digest is one short hash for each of these, so that an old one shows what has changed.
_PARTS = ("the roster", "the system prompt", "the subject", "the subject's inputs", "the question")
_WIDTH = 16
_INPUTS = slice(3 * _WIDTH, 4 * _WIDTH)  # The one part that differs between the digest schemes.


class BoardBinding(Struct, frozen=True, gc=False):
    digest: str
    answer_key: str  # Without the roster, which the subject is never shown.
    sets: tuple[InputSet, ...]


def changed_parts(old: str, new: str) -> list[str]:
    if len(old) != len(new):
        return []
    starts = zip(_PARTS, range(0, len(new), _WIDTH), strict=True)
    return [name for name, at in starts if old[at : at + _WIDTH] != new[at : at + _WIDTH]]


def question_of(challenge: Challenge) -> str:
    return _short((challenge.role, challenge.prompts))


class BoardBinder:
    """`folder` is the board's path from the root of the repository."""

    def __init__(
        self, snapshot: Snapshot, config: Config, folder: str, settings: BoardSettings
    ) -> None:
        self._snapshot = snapshot
        self._config = config
        self._folder = posixpath.normpath(folder)
        self._settings = settings
        self._roles: dict[str, tuple[str, tuple[InputSet, ...]]] = {}

    def bind(self, challenge: Challenge) -> BoardBinding:
        return self.bind_question(challenge.role, question_of(challenge))

    def bind_question(self, role: str, question: str) -> BoardBinding:
        if role not in self._roles:
            roster, subject = self._roster, self._subject_set
            system = self._named(self.system_name(role))
            inputs = sorted(subject.files.items()), subject.listings, self._agent.settings
            parts = roster.id, system.id, subject.settings, (SCHEME, inputs)
            self._roles[role] = "".join(map(_short, parts)), (roster, system, subject)
        shared, sets = self._roles[role]
        return BoardBinding(shared + question, fingerprint(shared[_WIDTH:] + question), sets)

    def expected(self, binding: BoardBinding, answered: str) -> str:
        """The digest that an answer should have, under the scheme that it was made with."""
        digest = binding.digest
        if len(answered) != len(digest) or answered[_INPUTS] == digest[_INPUTS]:
            return digest
        if answered[_INPUTS] != self._inputs_in_scheme_1:
            return digest
        return digest[: _INPUTS.start] + answered[_INPUTS] + digest[_INPUTS.stop :]

    @cached_property
    def view(self) -> View:
        """What the subject could read, which its own answers and grades are no part of."""
        if self._agent.view is not None:
            return View(self._snapshot, self._without_records(self._agent.view))
        top = "/".join([".."] * self._snapshot.repo.folder.count("/"))
        files = View(self._snapshot).below(top)
        if self._folder.startswith(layout.BOARDS):
            files |= self._snapshot.below(self._folder)
        return View(self._snapshot, self._without_records(files))

    @cached_property
    def subject(self) -> Responder:
        named = self._settings.subject
        if isinstance(named, Responder):
            return named
        if found := (self._config.subjects or {}).get(named) if named else self._config.subject:
            return found
        lack = f"the subject `{named}` is not" if named else "it names no `subject`, nor is one"
        raise EvalgitError(f"{self._folder}/{BOARD_SETTINGS}: {lack} in {layout.CONFIG}")

    def system_name(self, role: str) -> str | None:
        return self._settings.system and self._settings.system.replace("{role}", role)

    def locate(self, name: str) -> str | None:
        """The file of the snapshot that a path in the board's settings names."""

        def exists(path: str) -> bool:
            return real_file(self._snapshot, path) is not None

        path = resolve_path(self._folder, name, exists)
        return path if exists(path) else None

    def missing(self, roles: Iterable[str]) -> list[str]:
        """What is named but absent. A typo in `inputs` would leave the real file unbound."""
        names = {self._settings.roster, *map(self.system_name, roles)}
        absent = sorted(name for name in names if name and not self.locate(name))
        inputs = [text for text in self.subject.inputs or () if not text.startswith("!")]
        self._snapshot.prefetch(inputs)
        return absent + [text for text in inputs if not self._snapshot.follow([text])]

    @cached_property
    def _roster(self) -> InputSet:
        return self._named(self._settings.roster)

    def _named(self, name: str | None) -> InputSet:
        path = self.locate(name) if name else None
        real = real_file(self._snapshot, path) if path else None
        inputs = InputSet(self._snapshot.below(real) if real else {})
        # By content alone, so that renaming a board keeps its answers.
        inputs.id = fingerprint(list(inputs.files.values()))
        return inputs

    @cached_property
    def _subject_set(self) -> InputSet:
        has_whole_tree = self.subject.inputs is None and not self.subject.is_model
        inputs = WHOLE_TREE if has_whole_tree else self.subject.inputs or []
        shared = Binder(self._admission).shared("subject", self.subject, inputs)
        files = shared.files | self._agent.files | self._kept_with_boards(has_whole_tree)
        return InputSet(self._without_records(files), inputs, shared.settings, self._agent.listings)

    @cached_property
    def _inputs_in_scheme_1(self) -> str:
        from evalgit.evidence import scheme_1

        inputs = WHOLE_TREE if self.subject.inputs is None else self.subject.inputs
        files = scheme_1.Binder(self._admission).shared("subject", self.subject, inputs).files
        files = files | self._kept_with_boards(self.subject.inputs is None)
        return _short(sorted(self._without_records(files).items()))

    @cached_property
    def _admission(self) -> Admission:
        return Admission(Suite(self._snapshot, self._config, {}, {}))

    @cached_property
    def _agent(self) -> AgentBinding:
        if not is_staged(self.subject, Case("")):
            return AgentBinding(files={})
        return bind_agent(self._snapshot, self.subject, Case(""))

    def _without_records(self, files: Files) -> Files:
        names = (BOARD_SETTINGS, *BOARD_RECORDS)
        return {p: files[p] for p in files if not (p.endswith(names) and self._is_record(p))}

    def _kept_with_boards(self, has_whole_tree: bool) -> Files:
        """No case's inputs reach into a board's folder, but its subject's script may lie there."""
        files = self._snapshot.follow(self.subject.inputs or [])
        files |= self._snapshot.follow(support_patterns(self.subject))
        if has_whole_tree and self._folder.startswith(layout.BOARDS):
            system = escape(posixpath.normpath(self._settings.system or "\0"))
            prompts = pattern(f"**/{system.replace(escape('{role}'), '*')}")
            for path, entry in self._snapshot.below(self._folder).items():
                if path not in self._roster.files and not prompts.matches(path):
                    files[path] = entry
        return {path: files[path] for path in files if path.startswith(layout.BOARDS)}

    def _is_record(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        in_a_board = (folder or ".") == self._folder or path.startswith(layout.BOARDS)
        return in_a_board and name in (BOARD_SETTINGS, *BOARD_RECORDS)


def _short(value: object) -> str:
    """Datasets hold these, so the form is fixed."""
    return fingerprint((1, value))[:_WIDTH]
