"""What stands in for programs and MCP servers while the subject works."""

import json
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterable
from typing import Any

import msgspec

from evalgit.agents import mock_server, user
from evalgit.base.errors import TrialError
from evalgit.evidence.harness import Harness, Layers
from evalgit.git.backstage import copy_files
from evalgit.git.sandbox import Sandbox
from evalgit.suite.mcp_config import Server


class StandIns:
    """Those that are hidden from the sandbox are copied to a folder beside it."""

    def __init__(self, sandbox: Sandbox) -> None:
        layers = sandbox.contents
        assert isinstance(layers, Layers)
        self._sandbox = sandbox
        self._beside = os.path.join(os.path.realpath(sandbox.scratch), "tools")
        try:
            copy_files(sandbox.source, layers.stand_ins.keys() & layers.backstage, self._beside)
        except OSError as error:
            raise TrialError.quoting("cannot copy the stand-ins", error) from None
        places = self._beside, os.path.realpath(sandbox.root)
        folders = (os.path.join(place, each) for each in layers.stage.path for place in places)
        of_dependencies = sandbox.built.dependencies.programs(sandbox.top)
        self.path = tuple(filter(os.path.isdir, [*folders, *of_dependencies]))
        self.servers: dict[str, dict[str, Any]] | None = None
        if layers.servers is not None:
            self.servers = {name: self._server(name, each) for name, each in layers.servers.items()}

    def _server(self, name: str, server: Server) -> dict[str, Any]:
        if server.url:
            return {"type": "http", "url": server.url, "headers": server.headers}
        if server.command:
            return {
                "command": self._moved(server.command),
                "args": [*map(self._moved, server.args)],
                "env": {key: self._moved(value) for key, value in server.env.items()},
            }
        os.makedirs(self._beside, exist_ok=True)
        with open(tools := f"{self._beside}/{name}.json", "wb") as file:
            file.write(msgspec.json.encode(server.tools))
        return {"command": sys.executable, "args": ["-I", "-S", mock_server.__file__, tools]}

    def _moved(self, word: str) -> str:
        option, path = re.findall(r"(?s)(-[\w-]+=)?(.*)", word)[0]
        location = os.path.join(self._beside, path)
        return option + location if "/" in path and os.path.exists(location) else word


def path_script(folders: Iterable[str]) -> str:
    """For a shell to read after its start-up files, which may set PATH or define an alias."""
    names = [name for folder in folders for name in sorted(os.listdir(folder))]
    listed = shlex.join(name for name in names if re.fullmatch(r"\w[\w.-]*", name))
    forget = f"{{ unalias {listed}; unset -f {listed}; }} 2>/dev/null || true\n" if listed else ""
    return f'{forget}export PATH={shlex.quote(":".join(folders))}:"$PATH"\n'


def without_own_servers(layers: Layers) -> dict[str, bytes | None]:
    """Codex and Gemini merge the servers of all their settings, so the project's must go."""
    if not isinstance(layers, Harness) or layers.stage.mcp_config is None:
        return {}
    edits: dict[str, bytes | None] = {}
    snapshot = layers.snapshot
    for depth in range(snapshot.repo.folder.count("/") + 1):
        path = snapshot.trace("../" * depth + layers.profile.settings[0])[0]
        if path not in layers.start:
            continue
        is_toml = path.endswith(".toml")
        parse = tomllib.loads if is_toml else user.parse_json
        settings = user.read_settings(snapshot.repo.path(path), parse)
        rest = {k: v for k, v in settings.items() if k not in ("mcp_servers", "mcpServers", "mcp")}
        if rest != settings:
            edits[path] = (toml_file(rest) if is_toml else json.dumps(rest, indent=2)).encode()
    return edits


def toml_file(settings: dict[str, Any]) -> str:
    return "".join(f"{toml(key)} = {toml(value)}\n" for key, value in settings.items())


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
