"""Which skills fired in a trial that waits for one."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from evalgit.base.errors import TrialError
from evalgit.evidence.answers import ToolCall
from evalgit.evidence.harness import Harness
from evalgit.evidence.used import Reads
from evalgit.suite.loadables import Loadable
from evalgit.suite.triggers import Skills

_SKILL_FILE = re.compile(r"""(?i)(?:([^/\s"'=]+)["']?/+)?["']?(?<![\w.-])skill\.md(?![\w.-])""")


class Firing:
    def __init__(self, name: str, harness: Harness, root: str) -> None:
        self._name = name
        self._is_read = harness.profile.reads_through_shell
        self._skills = Skills(harness.listed, harness.stage, lambda p: Path(root, p).read_bytes())
        if len(found := self._skills.named(name)) != 1:
            raise TrialError.plain(f"the sandbox has no single skill named `{name}`")
        self._awaited = found[0]

    @property
    def names(self) -> list[str]:
        """A `Skill` call of one of these ends the trial."""
        return self._skills.spellings(self._awaited)

    def is_certain(self, calls: list[ToolCall]) -> bool:
        """For a CLI that reads its skills: whether a plain read of this one has succeeded."""
        return any(
            call.tool == "Read" and not call.denied and is_exact and item == self._awaited
            for call in calls
            for item, is_exact in self._meant(call)
        )

    def fired(self, calls: list[ToolCall], reads: Reads) -> dict[str, bool]:
        """By name, each skill that the agent chose, and whether it loaded."""
        found: dict[str, bool] = {}
        is_unclear = False
        for call in calls:
            for item, is_exact in self._meant(call):
                # Any other command may only name the file, so its access time has to agree.
                is_plain = is_exact and (call.tool != "Bash" or call.denied)
                if is_plain or item.path in reads.files or (is_exact and reads.everything):
                    name = self._label(item)
                    found[name] = found.get(name, False) or not call.denied
                elif reads.everything and item == self._awaited:
                    is_unclear = True
        if is_unclear and self._name not in found:
            raise TrialError.plain(
                f"the agent read a SKILL.md, but nothing shows whether it was `{self._name}`"
            )
        return found

    def _label(self, item: Loadable) -> str:
        if item == self._awaited:
            return self._name
        return next(iter(self._skills.spellings(item)), item.path)

    def _meant(self, call: ToolCall) -> Iterator[tuple[Loadable, bool]]:
        """The skills that a call may load, and whether it names that one alone."""
        given = call.input if isinstance(call.input, dict) else {}
        if call.tool == "Skill" and not call.unknown:
            items = self._skills.named(str(given.get("skill") or given.get("name")))
            yield from ((item, len(items) == 1) for item in items)
        elif self._is_read and call.tool in ("Read", "Bash"):
            for folder in _SKILL_FILE.findall(str(given.get("command", "")).lower()):
                for item in self._skills.items:
                    homes = {*item.names, posixpath.basename(posixpath.dirname(item.path)).lower()}
                    if folder in homes:
                        yield item, True
                    elif folder in ("", ".") or "$" in folder or _globs(folder, homes):
                        yield item, False


def _globs(pattern: str, names: set[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names)
