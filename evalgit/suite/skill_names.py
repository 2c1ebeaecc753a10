"""The admission rule on the skills and subagents that a case's steps name."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import PurePosixPath

from evalgit.base.terminal import excerpt, suggestion
from evalgit.git.listing import SUBMODULE, SYMLINK
from evalgit.git.patterns import escape
from evalgit.git.snapshot import Snapshot
from evalgit.suite.agent_profiles import PROFILES
from evalgit.suite.entries import Entry, Problem
from evalgit.suite.loadables import loadables
from evalgit.suite.refs import regular_files, select_inputs
from evalgit.suite.staging import Stage
from evalgit.suite.steps import Step, step

_NAMING = re.compile(r"(?i)^(?:skill|name|subagent_type|agent_name|agent_type)=")
_NAME = re.compile(rb"""(?m)^name *[:=] *["']?([^"'\r\n#]+)""")


class Offered:
    """The skills and subagents that one agent CLI has in one snapshot."""

    def __init__(self, snapshot: Snapshot, stage: Stage) -> None:
        agent = stage.agent
        self._skills = set(PROFILES[agent].built_in_skills.split())
        self._subagents = set(PROFILES[agent].built_in_subagents.split())
        files = select_inputs(snapshot, [*PROFILES[agent].folders, *_plugin_parts(stage)])
        self._is_complete = not any(entry.startswith(SUBMODULE) for entry in files.values())
        texts = [path for path in regular_files(files) if path.lower().endswith((".md", ".toml"))]
        for path, declared in snapshot.derive("declared-names", str, texts, _declared).items():
            file = PurePosixPath(path.lower())
            if file.name == "skill.md":
                self._skills |= {file.parent.name, declared}
            elif "commands" in file.parts:
                within = file.with_suffix("").parts[file.parts.index("commands") + 1 :]
                self._skills |= {*within, ":".join(within)}
            elif "agents" in file.parts:
                self._subagents |= {file.stem, declared}
        for path, entry in files.items():
            link = PurePosixPath(path.lower())
            if entry.startswith(SYMLINK) and link.parent.name in ("skills", "commands"):
                self._skills.add(link.name.removesuffix(".md"))
        if stage.skills is not None:
            for skill in loadables(snapshot, stage.agent, stage.plugins).of_skills:
                self._skills -= skill.names if skill.names.isdisjoint(stage.skills) else set()

    def problems(self, entry: Entry) -> Iterator[Problem]:
        # A ban on a skill that is gone would pass for ever. An expected step fails by itself.
        expected = () if entry.is_stamped else entry.case.expected_trajectory or ()
        for named in map(step, (*(entry.case.forbidden_trajectory or ()), *expected)):
            if fault := self._fault(named):
                yield Problem("refs", f"the step `{excerpt(named.text)}` {fault}")

    def _fault(self, named: Step) -> str | None:
        if named.is_quoted or not named.phrases or not named.tools & {"skill", "agent"}:
            return None
        kind = "skill" if "skill" in named.tools else "subagent"
        known = (self._skills if kind == "skill" else self._subagents) - {""}
        words = [_NAMING.sub("", phrase).lower() for phrase in named.phrases]
        word = words[0]
        if not known.isdisjoint(words) or "=" in word:
            return None
        # Elsewhere, the word may be meant for a subagent's prompt, a path or a plugin's skill.
        must_be_a_name = named.tools == {"skill"} or bool(_NAMING.match(named.phrases[0]))
        is_certain = must_be_a_name and self._is_complete and ":" not in word
        close = get_close_matches(word, known, cutoff=0.85)
        if not is_certain and all(word in name or name in word for name in close):
            return None
        remedy = (
            "write {matches: NAME}" if named.mapping else f'put it in quotes: "{excerpt(word)}"'
        )
        return (
            f"names no {kind} of this project.{suggestion(word, known)} "
            f"If the CLI or a plugin brings it, {remedy}"
        )


def _plugin_parts(stage: Stage) -> list[str]:
    parts = PROFILES[stage.agent].plugin_parts
    return [f"/{escape(plugin)}/{part}" for plugin in stage.plugins for part in parts]


def _declared(_: str, content: bytes) -> str:
    found = _NAME.search(content)
    return found[1].decode(errors="replace").strip().lower() if found else ""
