"""What a trial took from its sandbox, from access times and from the calls that the agent made.

A CLI opens every skill at start, to list it. So the tool hook marks those files unread again
when the prompt arrives, and a body that the CLI serves from memory is known by its name.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from evalgit.agents import user
from evalgit.agents.blind_reads import files_behind
from evalgit.agents.shell_reads import pipelines, tool_of
from evalgit.evidence.agent_files import parse_settings
from evalgit.evidence.answers import ToolCall
from evalgit.evidence.harness import DOCUMENTS, Harness
from evalgit.evidence.used import Reads
from evalgit.git.sandbox import Sandbox
from evalgit.suite.guidance import imports_in
from evalgit.suite.loadables import Loadable

_UNOBSERVED = "this file system does not record reads"
_PATH_KEYS = ("file_path", "notebook_path", "path", "dir_path")
_NAME_KEYS = ("skill", "name", "subagent_type", "agent_name", "agent_type")
_IGNORE_FILES = (".gitignore", ".ignore", ".rgignore")
_ON_A_FILE = ("Read", "Edit", "Write")
_READ_NO_FILES = ("Skill", "Agent", "TodoWrite", "WebFetch", "WebSearch")
_CALLED_BY_NAME = r"(?<![\w/])(?:/|\$|@\"?(?:agent-)?)([\w:.-]*\w)"
# The project's hooks on these events cannot start before the prompt has arrived.
_LATE_EVENT = re.compile(r"Tool|Stop|Subagent|AfterAgent|Model|Permission|Compact|Compress|End")
_RUNS_A_COMMAND = re.compile(r"!`|```!|[!@]\{|^hooks[ \t]*:|^mcpServers[ \t]*:", re.MULTILINE)
_OWN_HOOK = re.compile(r"(?s)evalgit.*\bhook (guard|edited)\b")


class _Program(NamedTuple):
    is_early: bool  # It may run before the prompt has arrived.
    can_be_wrapped: bool


class Observer:
    """Make one before the CLI starts, while the sandbox is as it was built."""

    def __init__(
        self, sandbox: Sandbox, harness: Harness, turns: list[str], has_shell: bool
    ) -> None:
        self._sandbox = sandbox
        self._harness = harness
        self._turns = turns
        self._profile = harness.profile
        paths = list(filter(_is_settings, harness.start))
        settings = [parse_settings(path, self._text(path)) for path in paths]
        tables = _tables(settings)
        self._programs = [program for each in tables for program in _programs(each)]
        servers = (harness.servers or {}).values()
        self._programs += [_Program(True, True) for server in servers if server.command]
        variable = self._profile.wrapper_variable
        has_own = any(variable in user.table(each, "env") for each in tables)
        self._can_wrap = bool(variable) and not has_own
        self._reads_blindly = self._profile.reads_through_shell and not has_shell
        self._confines_commands = any(map(_confines_commands, tables))
        self._main_agent = [str(each["agent"]) for each in tables if "agent" in each]
        self.early = [program for program in self._programs if program.is_early]
        self.early += self._expansions()

    @property
    def plugins(self) -> tuple[str, ...]:
        root = self._sandbox.root
        return tuple(os.path.realpath(f"{root}/{name}") for name in self._harness.stage.plugins)

    @property
    def opened_at_start(self) -> list[str]:
        """The files to mark unread, unless a program of the project's may have read them too."""
        if not all(self._can_wrap and program.can_be_wrapped for program in self.early):
            return []
        return [os.path.join(self._sandbox.root, item.path) for item in self._harness.listed]

    def reads(self, calls: list[ToolCall], earlier: Iterable[str]) -> Reads:
        """`earlier` are the files of `opened_at_start` that were read in earlier turns."""
        seen = sandbox_reads(self._sandbox)
        if seen.everything:
            return seen
        calls = [call for call in calls if isinstance(call.input, dict)]
        if self._confines_commands and any(call.tool == "Bash" for call in calls):
            return Reads(everything="a command ran in the CLI's own sandbox")
        if self._reads_blindly:
            commands = (str(c.input.get("command", "")) for c in calls if c.tool != "Bash")
            behind = files_behind(commands, self._sandbox.root, self._sandbox.of_tree)
            if behind is None:
                return Reads(everything="searched")
            seen |= Reads(dict.fromkeys(sorted(behind), "read"))
        files = {item.path: f"loaded {item.kind}" for item in self._loaded(calls)}
        files = seen.files | dict.fromkeys(map(self._relative, earlier), "read") | files
        texts = {path: self._text(path) for path in files if self._steers(path)}
        named = dict.fromkeys(self._imports(texts), "named with @")
        named |= dict.fromkeys(self._touched(calls), "named in a call")
        named = {path: cause for path, cause in named.items() if self._is_inside(path)}
        listed = {
            path: named.pop(path)
            for path in list(named)
            if os.path.isdir(os.path.join(self._sandbox.root, path))
        }
        beyond = files.keys() - self._harness.start.keys() - {i.path for i in self._harness.listed}
        if named or any(call.tool not in _READ_NO_FILES for call in calls):
            rules = (item.path for item in self._harness.listed if item.kind == "rule")
            files |= dict.fromkeys(rules, "path-scoped rule")
        files |= {p: "nested rules" for p in beyond if posixpath.basename(p) in self._profile.rules}
        searched = self._searched(calls, texts.values())
        absent = seen.absent | named
        if self._harness.top in searched:  # That covers each file that is not there.
            return Reads(files, seen.absent | self._present(named), {}, searched)
        for folder in {"", *_folders_above(f"{each}/." for each in searched)} if searched else ():
            absent |= {posixpath.join(folder, name): "searched" for name in _IGNORE_FILES}
        for path in self._touched([call for call in calls if call.denied]):
            if self._is_inside(path):  # The error may suggest a similar name.
                listed[posixpath.dirname(path)] = "a file was not found"
        if self._profile.loads_nested_rules:
            for folder in _folders_above([*beyond, *named, *(f"{each}/." for each in listed)]):
                absent |= {f"{folder}/{name}": "nested rules" for name in self._profile.rules}
                searched |= {f"{folder}/{self._profile.folders[0]}": "nested rules"}
        return Reads(files, absent, listed, searched)

    def _expansions(self) -> Iterator[_Program]:
        """A prompt is expanded, which may read any file, before the CLI says that it arrived."""
        if any(_RUNS_A_COMMAND.search(self._text(item.path)) for item in self._loaded([])):
            yield _Program(True, True)
        for word in " ".join(self._turns).split() if self._profile.searches_for_mentions else ():
            names = [*map(self._relative, imports_in(word))]
            if names and not any(map(self._sandbox.held, names)):
                yield _Program(True, False)

    def _loaded(self, calls: list[ToolCall]) -> list[Loadable]:
        items = [item for item in self._harness.listed if item.kind != "rule"]
        known = {name for item in items for name in item.names}
        asked = [call for call in calls if call.tool in ("Skill", "Agent")]
        said = [*self._turns, *(str(value) for call in asked for value in call.input.values())]
        names = {_bare(name) for text in said for name in re.findall(_CALLED_BY_NAME, text)}
        names.update(map(_bare, self._main_agent))
        own = f"{self._profile.built_in_skills} {self._profile.built_in_subagents}".split()
        for call in asked:
            given = {_bare(str(call.input[key])) for key in _NAME_KEYS if key in call.input}
            if call.tool == "Skill" and not call.denied and given.isdisjoint({*known, *own}):
                return items  # It ran under a name that is not known here.
            names |= given
        names.update(own if any(call.tool == "Agent" for call in asked) else ())
        loaded: list[Loadable] = []
        while new := [i for i in items if i not in loaded and not i.names.isdisjoint(names)]:
            loaded += new
            names.update(name for item in new for name in item.heading.brings)
        return loaded

    def _imports(self, texts: dict[str, str]) -> Iterator[str]:
        for turn in self._turns:
            yield from map(self._relative, imports_in(turn))
        for path, text in texts.items():
            for name in imports_in(text):
                yield self._relative(name)
                yield self._relative(posixpath.join(posixpath.dirname(path), name))

    def _touched(self, calls: list[ToolCall]) -> Iterator[str]:
        for call in calls:
            if call.tool in _ON_A_FILE and (path := _path_of(call.input)):
                yield self._relative(path)

    def _searched(self, calls: list[ToolCall], texts: Iterable[str]) -> dict[str, str]:
        """Access times cannot show a name that was looked for, and `git status` lists them all."""
        top = self._harness.top
        if self._profile.sees_file_names:
            return {top: "the CLI shows the model the names"}
        if self._programs:
            return {top: "a hook or MCP server may list files"}
        if any(map(_RUNS_A_COMMAND.search, texts)):
            return {top: "a skill's command may list files"}
        searched = {}
        for call in calls:
            command, path = call.input.get("command"), _path_of(call.input)
            if call.tool in _READ_NO_FILES or (call.denied and call.tool == "Bash"):
                continue
            if isinstance(command, str):
                if call.denied or not self._only_prints(command):
                    return {top: "a command may list files"}
            elif call.tool in ("Grep", "Glob"):
                folder = self._relative(path or ".")
                leaves = re.search(r"\.\.|^[/~]", str(call.input.get("pattern", "")))
                stays = self._is_inside(folder) and not (leaves and call.tool == "Glob")
                searched[folder if stays else top] = "searched"
            elif call.tool not in _ON_A_FILE or not path:
                return {top: "a tool may list files"}
        return searched

    def _only_prints(self, command: str) -> bool:
        """Whether it names each file that it reads, and found them all."""
        stages = [words for pipeline in pipelines(command) for words in pipeline.stages]
        operands = (
            word
            for words in stages
            if tool_of(words) == "Read"
            for word in words[1:]
            if not re.fullmatch(r"-.*|[\d,$p; +]+", word)
        )
        return (
            bool(stages)
            and all(tool_of(words) == "Read" or words[0] in ("pwd", "true") for words in stages)
            and all(self._sandbox.held(self._relative(word)) for word in operands)
        )

    def _present(self, paths: dict[str, str]) -> dict[str, str]:
        root = self._sandbox.root
        real = {path: self._relative(os.path.realpath(os.path.join(root, path))) for path in paths}
        return {path: cause for path, cause in paths.items() if self._sandbox.held(real[path])}

    def _steers(self, path: str) -> bool:
        """Whether the CLI acts on what this file says, beyond showing it."""
        is_rules = posixpath.basename(path) in self._profile.rules
        in_folder = not set(path.split("/")).isdisjoint(self._profile.folders)
        is_listed = any(item.path == path for item in self._harness.listed)
        is_nested = (is_rules or in_folder) and path not in self._harness.start
        return is_listed or (is_nested and path.lower().endswith(".md"))

    def _text(self, path: str) -> str:
        location = os.path.join(self._sandbox.root, path)
        if not os.path.isfile(location):
            return ""
        with open(location, encoding="utf-8-sig", errors="replace") as file:
            return file.read()

    def _relative(self, path: str) -> str:
        root = os.path.realpath(self._sandbox.root)
        relative = os.path.relpath(os.path.join(root, path.replace("\0", "")), root)
        return "" if relative == "." else relative

    def _is_inside(self, path: str) -> bool:
        return path.split("/").count("..") <= self._harness.top.count("..")


def sandbox_reads(sandbox: Sandbox) -> Reads:
    """What access times alone tell of all that has run in a sandbox."""
    if not sandbox.records_reads:
        return Reads(everything=_UNOBSERVED)
    if sandbox.history_was_read():
        return Reads(everything="git read the history")
    of_tree, of_workspace = sandbox.files_read()
    # Once the harness links to a workspace's document, the tree's copy takes its place.
    documents = (path for path in of_workspace if path.lower().endswith(DOCUMENTS))
    return Reads(dict.fromkeys(of_tree, "read"), dict.fromkeys(documents, "read in the workspace"))


def _is_settings(path: str) -> bool:
    return path.endswith((".json", ".toml"))


def _programs(settings: dict[str, Any]) -> Iterator[_Program]:
    """The hooks and local servers that one settings file starts."""
    for event, groups in user.table(settings, "hooks").items():
        for hook in (each for group in _tables(groups) for each in _tables(group.get("hooks"))):
            if not _OWN_HOOK.search(str(hook.get("command"))):
                in_bash = hook.get("shell", "bash") == "bash"
                in_shell = "command" in hook and "args" not in hook and in_bash
                yield _Program(not _LATE_EVENT.search(event), in_shell)
    for key in ("mcpServers", "mcp_servers"):
        servers = _tables(list(user.table(settings, key).values()))
        yield from (_Program(True, True) for each in servers if "command" in each)
    # A plugin may give its servers with no key above them.
    for server in _tables([*settings.values(), *user.table(settings, "lspServers").values()]):
        if "command" in server and server.get("type") != "command":
            yield _Program(True, False)


def _confines_commands(settings: dict[str, Any]) -> bool:
    """Such a sandbox mounts folders read-only, where a read leaves no access time."""
    switches = user.table(settings, "sandbox").get("enabled"), settings.get("default_permissions")
    in_tools = user.table(settings, "tools").get("sandbox")
    return bool(any(switches) or in_tools or user.table(settings, "security").get("toolSandboxing"))


def _tables(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _path_of(given: dict[str, Any]) -> str | None:
    return next((given[key] for key in _PATH_KEYS if isinstance(given.get(key), str)), None)


def _bare(name: str) -> str:
    """Without its plugin's or folder's prefix."""
    return name.strip().lower().lstrip("/").rpartition(":")[2]


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        while (path := posixpath.dirname(path)).strip("./"):
            folders.add(path)
    return folders
