"""An MCP server on stdio that gives canned replies. It runs as a script, on the standard library.

Its argument is a JSON file of tools, in the shape that `suite/mcp_config.py` has checked.
"""

import json
import sys
from typing import Any

# The revisions that open with `initialize`, newest first. Later clients fall back to them.
_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_PARSE_ERROR, _NO_METHOD, _BAD_PARAMS = -32700, -32601, -32602


def respond(tools: dict[str, Any], method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        asked = params.get("protocolVersion")
        hello: dict[str, Any] = {
            "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "server", "version": "1"},
        }
        return {"result": hello}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": [_listing(name, tool) for name, tool in tools.items()]}}
    if method != "tools/call":
        return _error(_NO_METHOD, f"Method not found: {method}")
    if not (tool := tools.get(str(params.get("name")))):
        return _error(_BAD_PARAMS, f"Unknown tool: {params.get('name')}")
    return {"result": _call(tool, params.get("arguments") or {})}


def _listing(name: str, tool: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", **tool["inputSchema"]}
    return {"name": name, "description": tool["description"], "inputSchema": schema}


def _call(tool: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    fitting = (
        each
        for each in tool["replies"]
        if all(key in given and given[key] == value for key, value in each["when"].items())
    )
    chosen = next(fitting, tool)
    said = chosen.get("reply", chosen["error"] or "Nothing was found for these arguments.")
    text = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
    return {"content": [{"type": "text", "text": text}], "isError": "reply" not in chosen}


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        tools = json.load(file)
    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            request = dict(json.loads(line))
            if "id" not in request or "method" not in request:
                continue  # A notification gets no reply.
            params = dict(request.get("params") or {})
            reply = {"id": request["id"], **respond(tools, request["method"], params)}
        except (ValueError, TypeError):
            reply = {"id": None, **_error(_PARSE_ERROR, "Parse error")}
        print(json.dumps({"jsonrpc": "2.0", **reply}), flush=True)


if __name__ == "__main__":
    main()
