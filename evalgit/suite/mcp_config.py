"""The file that `mcp_config` names: servers as in `.mcp.json`, and mocks that need no code."""

import re
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from evalgit.base.errors import TrialError
from evalgit.base.terminal import excerpt


class Reply(Struct, forbid_unknown_fields=True):
    when: dict[str, Any] = {}  # Arguments that the call must have.
    reply: Any = UNSET
    error: str | None = None


class MockTool(Struct, forbid_unknown_fields=True, rename="camel"):
    description: str = ""
    input_schema: dict[str, Any] = {}
    replies: list[Reply] = []
    reply: Any = UNSET  # Where none of `replies` fits.
    error: str | None = None


class Server(Struct, forbid_unknown_fields=True):
    tools: dict[str, MockTool] | None = None
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}
    type: str | None = None


class _File(Struct, rename="camel"):
    mcp_servers: dict[str, Server]


def parse_servers(path: str, content: bytes) -> dict[str, Server]:
    try:
        servers = msgspec.json.decode(content.decode("utf-8-sig"), type=_File).mcp_servers
    except (ValueError, RecursionError) as error:
        raise TrialError.plain(f"`mcp_config`: {path}: {error}") from None
    for name, server in servers.items():
        if fault := _fault(name, server):
            raise TrialError.plain(f"`mcp_config`: {path}: the server `{excerpt(name)}` {fault}")
    return servers


def _fault(name: str, server: Server) -> str | None:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return "needs a name of letters, digits, `_` and `-`"
    if sum(map(bool, (server.tools, server.command, server.url))) != 1:
        return "needs one of `tools`, `command` and `url`"
    if server.type not in (None, "stdio", "http"):
        return "has a `type` that not every CLI takes; use `stdio` or `http`"
    for tool_name, tool in (server.tools or {}).items():
        counts = [(each.reply is not UNSET) + (each.error is not None) for each in tool.replies]
        own = (tool.reply is not UNSET) + (tool.error is not None)
        if set(counts) - {1} or own > 1 or not (own or counts):
            return f"needs one of `reply` and `error` for each answer of `{excerpt(tool_name)}`"
    return None
