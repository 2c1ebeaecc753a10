"""The part of the tree under test that steers an agent, and how it lies in a sandbox."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from evalgit.evidence.agent_files import agent_patterns, files_at, named_by
from evalgit.evidence.named_files import program_patterns
from evalgit.evidence.stand_ins import stand_in_files
from evalgit.git.listing import Files
from evalgit.git.patterns import escape
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.agent_profiles import PROFILES
from evalgit.suite.config import Responder
from evalgit.suite.discovery import in_any_suite
from evalgit.suite.guidance import imported_names
from evalgit.suite.loadables import loadables
from evalgit.suite.refs import regular_files, select_inputs
from evalgit.suite.staging import Stage, naming_eval, servers_of

if TYPE_CHECKING:
    from evalgit.suite.mcp_config import Server

DOCUMENTS = (".md", ".mdx", ".markdown", ".rst", ".txt")
_LINK = r"(?m)(?:\]\(<?|^ {0,3}\[[^\]\n]{1,200}\]:[ \t]*<?)([^\s)>#?\0]{1,1024})"


class Layers:
    """What any subject's sandbox is made of. `start` is bound whole."""

    start: Files

    def __init__(self, snapshot: Snapshot, stage: Stage, history: Repository | None = None) -> None:
        """`history` has the pinned commit, if the snapshot is of a copy."""
        self.history = history or snapshot.repo
        self.snapshot = snapshot
        self.stage = stage
        self.commit, self.folder, self.is_tree = stage.commit, stage.folder, stage.is_tree
        self.dependencies = stage.dependencies or ()
        self.top = "/".join([".."] * snapshot.repo.folder.count("/"))
        self.stand_ins = stand_in_files(snapshot, stage)

    @cached_property
    def view(self) -> Files | None:
        """What a sandbox takes from the tree under test. None is all of it."""
        if self.is_tree:
            return None
        return self.start | self.stand_ins | select_inputs(self.snapshot, list(self.stage.inputs))

    @cached_property
    def of_eval(self) -> Files:
        files = select_inputs(self.snapshot, [f"/{layout.EVAL}/"])
        return {path: files[path] for path in files if path.startswith(f"{layout.EVAL}/")}

    @cached_property
    def backstage(self) -> frozenset[str]:
        """The files under Eval/ that only `setup` and `verification` see."""
        if not (paths := {path for path in self.of_eval if not layout.is_withheld(path)}):
            return frozenset()
        return frozenset(paths - self._shown())

    def is_given_eval(self, command: str) -> bool:
        """Beside another workspace, a bare `pytest` would collect the tests of every fixture."""
        return self.is_tree or layout.EVAL in command

    @cached_property
    def servers(self) -> "dict[str, Server] | None":
        """Those that take the place of the project's."""
        return servers_of(self.snapshot, self.stage)

    def hidden(self, workspace: Snapshot) -> set[str]:
        """A workspace's own copies of evalgit's files and of the harness, which must not show."""
        own = filter(in_any_suite(workspace, layout.is_withheld), workspace.below(self.top))
        copies = select_inputs(workspace, list(self.stage.inputs))
        return set(copies).union([*own, *workspace.below(layout.EVAL)] if self.commit else ())

    def _shown(self) -> set[str]:
        return {*self.start, *select_inputs(self.snapshot, naming_eval(self.stage.inputs))}


class Program(Layers):
    """The harness of a command or a function is its own files and its `inputs`."""

    def __init__(
        self, snapshot: Snapshot, stage: Stage, subject: Responder, history: Repository | None
    ) -> None:
        super().__init__(snapshot, stage, history)
        self.start = select_inputs(snapshot, program_patterns(subject))


class Harness(Layers):
    """`start` is what the CLI loads whole at start, and `listed` what it only lists then."""

    def __init__(self, snapshot: Snapshot, stage: Stage, history: Repository | None = None) -> None:
        super().__init__(snapshot, stage, history)
        self.profile = PROFILES[stage.agent]
        found = loadables(snapshot, stage.agent, stage.plugins)
        wanted = {
            skill: files
            for skill, files in found.of_skills.items()
            if stage.skills is None or not skill.names.isdisjoint(stage.skills)
        }
        self._of_skills = set[str]().union(*wanted.values())
        self._left_out = set[str]().union(*found.of_skills.values()) - self._of_skills
        self.listed = [item for item in found.items if item.kind != "skill" or item in wanted]
        self.start = self._start(found.others)

    def _start(self, others: Files) -> Files:
        snapshot, profile = self.snapshot, self.profile
        patterns = start_patterns(snapshot, self.stage)
        files = self._present(others) | select_inputs(snapshot, patterns)
        manifests = [
            (plugin, path)
            for plugin in self.stage.plugins
            for mark in profile.plugin_marks[:1]
            if (path := posixpath.normpath(f"{plugin}/{mark}")) in regular_files(files)
        ]
        named = snapshot.derive("plugin-paths", list[str], [p for _, p in manifests], _own_paths)
        moved = [f"{plugin}/{name}" for plugin, path in manifests for name in named[path]]
        usual = self._of_skills | {item.path for item in self.listed}
        elsewhere = select_inputs(snapshot, [f"/{escape(posixpath.normpath(n))}" for n in moved])
        files |= {path: entry for path, entry in elsewhere.items() if path not in usual}
        return self._present(files | named_by(snapshot, files, profile, nested=False))

    def _present(self, files: Files) -> Files:
        return {path: entry for path, entry in files.items() if path not in self._left_out}

    @cached_property
    def view(self) -> Files | None:
        if self.is_tree and not self._left_out:
            return None
        if self.is_tree:
            return self._present(select_inputs(self.snapshot, [self.top or "/"]))
        mentioned = files_at(self.snapshot, self._mentioned)
        return self._present(self._own | self.start | self.stand_ins | mentioned)

    @property
    def borrowed(self) -> list[str]:
        """The code that the harness names, and so lays over the workspace's copy."""
        extra = (self.view or {}).keys() - self._own.keys() - self.start.keys()
        return sorted(path for path in extra if not path.lower().endswith(DOCUMENTS))

    def hidden(self, workspace: Snapshot) -> set[str]:
        return self._mentioned.union(
            select_inputs(workspace, self._patterns), super().hidden(workspace)
        )

    def _shown(self) -> set[str]:
        loaded = select_inputs(self.snapshot, [*self._loaded_patterns, f"!/{layout.EVAL}/"])
        mentioned = files_at(self.snapshot, self._mentioned)
        listed = (item.path for item in self.listed)
        return super()._shown().union(loaded, self._plugins_in_eval, mentioned, listed)

    @cached_property
    def _patterns(self) -> list[str]:
        return [*self.stage.inputs, *self._loaded_patterns]

    @cached_property
    def _plugins_in_eval(self) -> Files:
        names = naming_eval(f"/{escape(plugin)}" for plugin in self.stage.plugins)
        return select_inputs(self.snapshot, names) if names else {}

    @cached_property
    def _loaded_patterns(self) -> list[str]:
        patterns = agent_patterns(self.stage.agent, self.snapshot.repo.folder)
        for plugin in self.stage.plugins:
            # A plugin that is the whole project would leave nothing of the workspace.
            parts = self.profile.plugin_parts if not plugin.strip("./") else ("",)
            patterns += [f"/{escape(posixpath.normpath(f'{plugin}/{part}'))}" for part in parts]
        return patterns

    @cached_property
    def _own(self) -> Files:
        files = select_inputs(self.snapshot, [*self._patterns, f"!/{layout.EVAL}/"])
        files |= self._plugins_in_eval
        return self._present(files | select_inputs(self.snapshot, list(self.stage.inputs)))

    @cached_property
    def _mentioned(self) -> set[str]:
        """What the harness imports, runs or links to, whether or not it exists."""
        files = self._own | self.start
        names = set(named_by(self.snapshot, files, self.profile))
        pending = _markdown(regular_files(files))
        names.update(imported_names(self.snapshot, pending))
        while pending:
            links = self.snapshot.derive("linked-documents", list[str], pending, _links)
            new = {
                posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
                for path, linked in links.items()
                for name in linked
                for folder in (posixpath.dirname(path), "")
                if folder or "/" in name or "/" not in path
            } - names
            names |= new
            pending = _markdown(regular_files(files_at(self.snapshot, new)))
        return names


def layers_of(
    snapshot: Snapshot, stage: Stage, subject: Responder, history: Repository | None = None
) -> Layers:
    if subject.agent:
        return Harness(snapshot, stage, history)
    return Program(snapshot, stage, subject, history)


def start_patterns(snapshot: Snapshot, stage: Stage) -> list[str]:
    """The files outside its own folders that a CLI looks for at start."""
    profile, depths = PROFILES[stage.agent], range(snapshot.repo.folder.count("/") + 1)
    rules = [form for name in profile.rules for form in (name, name.lower(), name.capitalize())]
    names = [name.lstrip("/") for name in (*rules, *profile.other_files)]
    return [f"/{'../' * depth}{name}" for depth in depths for name in names]


def _markdown(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.lower().endswith(".md")]


def _links(_: str, content: bytes) -> list[str]:
    names = map(unquote, re.findall(_LINK, content.decode("utf-8-sig", "replace")))
    return sorted({n for n in names if n.lower().endswith(DOCUMENTS) and not re.search("[:\0]", n)})


def _own_paths(_: str, content: bytes) -> list[str]:
    """Where a plugin's manifest says that its parts are."""
    text = content.decode("utf-8-sig", "replace")
    return re.findall(r'(?:"\./|"contextFileName"\s*:\s*")([^"\\\0]+)"', text)
