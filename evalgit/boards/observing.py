"""Asking a board's subject so as to see what it uses."""

import os
import time
from contextlib import suppress

from msgspec.structs import replace

from evalgit.base.errors import TrialError
from evalgit.boards.cached_calls import changed_meanwhile
from evalgit.evidence.agent_binding import is_staged
from evalgit.evidence.answers import Answer
from evalgit.evidence.boards.digests import BoardBinder, BoardBinding
from evalgit.evidence.input_sets import WHOLE_TREE
from evalgit.evidence.used import Reads
from evalgit.evidence.uses import Used
from evalgit.responders.base import Question
from evalgit.running.calls import CallLoop
from evalgit.running.observing.copies import Copies
from evalgit.running.observing.need import folder_for_copies, is_code
from evalgit.suite.schema import Case


class ObservedSubject:
    def __init__(self, binder: BoardBinder, loop: CallLoop) -> None:
        self._since_ns = time.time_ns()
        self._subject, self._view, self._loop = binder.subject, binder.view, loop
        self._view.pin()
        snapshot = self._view.snapshot
        has_all = self._subject.inputs in (None, WHOLE_TREE) and not snapshot.repo.folder
        is_observed = is_code(self._subject) and self._subject.observe is not False and not has_all
        self._is_staged = is_staged(self._subject, Case(""))
        parent = folder_for_copies(snapshot.repo) if is_observed and not self._is_staged else None
        self._copies = Copies(snapshot, loop.processes, parent) if parent else None

    def ask(self, question: Question, binding: BoardBinding) -> tuple[Answer, Used]:
        edited: set[str] = set()
        if self._is_staged:
            scene = self._loop.scene(self._subject)
            try:
                answer = self._loop.ask_in(scene, "subject", question)
            finally:
                scene.sandbox.remove()
            answer = replace(answer, reads=(answer.reads or Reads()) | scene.reads_of_setup)
        elif self._copies:
            visit = self._copies.enter("subject" if self._subject.python else "")
            try:
                answer = self._loop.ask("subject", question, visit.copy.place)
                seen = visit.copy.seen(visit.start, visit.copy.mark())
            finally:
                self._copies.leave(visit)
            edited = set(map(self._view.snapshot.repo.from_top, visit.copy.edited.copy()))
            answer = replace(answer, reads=self._copies.reads(seen))
        else:
            answer = self._loop.ask("subject", question)
        # An answer outlives the roster and other roles' prompts, unless the subject read them.
        used = self._view.resolve(answer.reads, binding.sets[-1:]) if answer.reads else ()
        if edited:
            edited &= {use.path for use in used}.union(*(each.files for each in binding.sets))
        if edited:
            raise TrialError.plain(changed_meanwhile(sorted(edited)))
        return replace(answer, reads=None), used

    def touched(self, used: Used) -> bool:
        """Only the disk shows an edit that was undone before the end."""
        for use in used:
            with suppress(OSError):
                location = self._view.snapshot.repo.path(use.path)
                if use.kind == "file" and os.lstat(location).st_ctime_ns > self._since_ns:
                    return True
        return False

    def close(self) -> None:
        if self._copies:
            self._copies.close()
