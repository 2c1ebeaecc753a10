"""From what a function returns to evalgit's reply, or to plain data.

The worker loads this under the project's interpreter. It knows a framework by the names of its
classes, and imports none.
"""

from __future__ import annotations

import json
from typing import Any

_REPLY_KEYS = {"response", "trajectory", "retrieved", "usage"}
# The Agents SDK gives the model this in place of an exception, and keeps no other sign of it.
_SDK_FAILURE = "An error occurred while "


def to_reply(value: Any, prompt: str) -> Any:
    """A mapping, or None if the value is no answer."""
    if _is(value, "pydantic_ai", "AgentRunResult"):
        return _of_pydantic_ai(value)
    if _is(value, "agents", "RunResultBase"):
        return _of_agents_sdk(value)
    if _is(value, "langgraph", "GraphOutput"):
        return to_reply(value.value, prompt)
    if _is_message(value):
        return _of_langgraph({"messages": [value]}, prompt)
    if isinstance(value, (list, tuple)):
        return {"response": value}
    is_mapping = hasattr(value, "keys")
    if not (is_mapping or _is_record(value)):
        return None
    fields = value if is_mapping else vars(value) if hasattr(value, "__dict__") else {}
    messages = fields.get("messages")
    if isinstance(messages, list) and messages and all(map(_is_message, messages)):
        return _of_langgraph(fields, prompt)
    if is_mapping:
        return value
    data = plain(value)
    is_reply = isinstance(data, dict) and data and data.keys() <= _REPLY_KEYS
    return data if is_reply else {"response": data}


def plain(value: Any) -> Any:
    """For what `json` cannot write."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value)}
    if _is(value, "enum", "Enum"):
        return value.value
    return dict(value) if hasattr(value, "keys") else str(value)


def _is(value: Any, package: str, name: str) -> bool:
    kinds = type(value).__mro__
    return any((k.__module__.partition(".")[0], k.__name__) == (package, name) for k in kinds)


def _is_message(value: Any) -> bool:
    return _is(value, "langchain_core", "BaseMessage")


def _is_record(value: Any) -> bool:
    has_fields = hasattr(value, "model_dump") or hasattr(value, "__dataclass_fields__")
    return has_fields and not isinstance(value, type)


class _Calls:
    def __init__(self) -> None:
        self.steps: list[dict[str, Any]] = []
        self._open: dict[Any, list[dict[str, Any]]] = {}  # Some servers repeat an id.

    def begin(self, id: Any, tool: str, arguments: Any) -> None:
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments or "{}")
            except ValueError:
                arguments = str(arguments)
        self.steps.append({"tool": tool, "input": arguments})
        self._open.setdefault(id, []).append(self.steps[-1])

    def end(self, id: Any, output: Any, ok: bool | None, denied: bool = False) -> None:
        if self._open.get(id):
            self._open[id].pop(0).update(output=output, ok=ok, denied=denied)

    def reply(self, response: Any, read: int, written: int) -> dict[str, Any]:
        # The frameworks count zero where a server gave no figure.
        usage = {"input_tokens": read, "output_tokens": written} if read or written else None
        return {"response": response, "trajectory": self.steps, "usage": usage}


def _of_pydantic_ai(result: Any) -> dict[str, Any]:
    calls = _Calls()
    carries_output = getattr(result, "_output_tool_name", None)
    for part in (part for message in result.new_messages() for part in message.parts):
        if part.part_kind.endswith("tool-call") and part.tool_name != carries_output:
            calls.begin(part.tool_call_id, part.tool_name, part.args)
        elif part.part_kind.endswith("tool-return"):
            outcome = getattr(part, "outcome", "success")
            calls.end(part.tool_call_id, part.content, outcome == "success", outcome == "denied")
        elif part.part_kind == "retry-prompt":
            calls.end(part.tool_call_id, part.content, False)
    usage = result.usage if hasattr(result.usage, "input_tokens") else result.usage()
    is_paused = _is(result.output, "pydantic_ai", "DeferredToolRequests")
    return calls.reply("" if is_paused else result.output, usage.input_tokens, usage.output_tokens)


def _of_agents_sdk(result: Any) -> dict[str, Any]:
    if not getattr(result, "is_complete", True):
        raise ValueError("the run is still streaming; read its events before you return it")
    calls = _Calls()
    for item in result.new_items:
        raw = item.raw_item if isinstance(item.raw_item, dict) else vars(item.raw_item)
        id = raw.get("call_id") or raw.get("id")
        if item.type in ("tool_call_item", "handoff_call_item"):
            arguments = raw.get("arguments", raw.get("action", raw.get("input")))
            calls.begin(id, raw.get("name") or raw["type"].rpartition("_call")[0], arguments)
            if raw.get("type") == "mcp_call":  # The server ran it.
                calls.end(id, raw.get("error") or raw.get("output"), not raw.get("error"))
        elif item.type in ("tool_call_output_item", "handoff_output_item"):
            output = getattr(item, "output", raw.get("output"))
            is_function = raw.get("type") == "function_call_output"
            calls.end(id, output, not str(output).startswith(_SDK_FAILURE) if is_function else None)
    usage = result.context_wrapper.usage
    response = "" if result.final_output is None else result.final_output
    return calls.reply(response, usage.input_tokens, usage.output_tokens)


def _of_langgraph(state: Any, prompt: str) -> dict[str, Any]:
    messages, calls, read, written = state["messages"], _Calls(), 0, 0
    # A checkpointer also returns the thread's earlier runs.
    asked = [n for n, each in enumerate(messages) if each.type == "human" and _text(each) == prompt]
    for message in messages[max(asked, default=0) :]:
        for call in getattr(message, "tool_calls", ()):
            calls.begin(call["id"], call["name"], call["args"])
        for call in getattr(message, "invalid_tool_calls", ()):
            calls.begin(call["id"], call["name"] or "", call["args"])
        if message.type == "tool":
            calls.end(message.tool_call_id, message.content, message.status == "success")
        used = getattr(message, "usage_metadata", None) or {}
        read, written = read + used.get("input_tokens", 0), written + used.get("output_tokens", 0)
    response = state.get("structured_response")
    if response is None:
        response = state.get("response")
    if response is None:
        if messages[-1].type in ("human", "system"):
            raise ValueError("the graph's last message is no reply; return its answer instead")
        response = _text(messages[-1])
    return {**calls.reply(response, read, written), "retrieved": state.get("retrieved")}


def _text(message: Any) -> str:
    blocks = [message.content] if isinstance(message.content, str) else message.content
    return "".join(
        block if isinstance(block, str) else block.get("text", "") * (block.get("type") == "text")
        for block in blocks
    )
