"""The hook that each CLI runs around a tool call: it logs the call, and denies what is not allowed.

A hook leaves the tool in the model's sight, so a forbidden attempt is made and recorded. Taking
the tool away would pass every `forbidden_trajectory` on nothing. Only the standard library loads.
"""

import fcntl
import json
import sys

from evalgit.responders.agents.tools import permits, shared_calls

DENY = 2
BEFORE = ("PreToolUse", "BeforeTool")


def main() -> int:
    agent, log, *allowed = sys.argv[1:]
    payload = json.load(sys.stdin.buffer)
    tool, given = payload["tool_name"], payload.get("tool_input")
    if server := payload.get("mcp_context"):
        tool = f"mcp__{server['server_name']}__{server['tool_name']}"
    before = payload["hook_event_name"] in BEFORE
    response = payload.get("tool_response", "")
    entry = {
        "before": before,
        "id": payload.get("tool_use_id"),
        "native": payload["tool_name"],
        "tool": tool,
        "input": given,
        "output": str(response)[-500:],
        "failed": payload["hook_event_name"] == "PostToolUseFailure"
        or (isinstance(response, dict) and bool(response.get("error"))),
    }
    with open(log, "a", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(json.dumps(entry) + "\n")
    refused = [name for name, _ in shared_calls(agent, tool, given) if not permits(allowed, name)]
    if not (before and refused):
        return 0
    hint = " Plain cat, sed -n, rg, ls and find commands do run." * (agent == "codex")
    print(f"Permission to use {refused[0]} is denied.{hint if allowed else ''}", file=sys.stderr)
    return DENY
