"""What a tool gave back, from the payload of each CLI's hook. Only the standard library loads."""

import json
import re
from typing import Any

_WRAPPED = re.compile(r"(?s)<untrusted_context[^>]*>\n(.*)\n</untrusted_context>\s*")
# Gemini calls any shell command a success. Only these last lines say how it ended.
_SHELL_ENDING = re.compile(
    r"(?P<failed>(?:\nExit Code: -?\d+)?(?:\nSignal: \w+)?)"
    r"(?:\nBackground PIDs: [\d, ]+)?\nProcess Group PGID: \d+\Z"
)


def result_of(payload: dict[str, Any]) -> tuple[str, bool | None]:
    """The output, and whether the call succeeded: None if the CLI does not say."""
    tool, response = payload["tool_name"], payload.get("tool_response", "")
    if payload["hook_event_name"] == "PostToolUseFailure":
        return _text(payload.get("error")), False
    output = _text(response)
    fields = response if isinstance(response, dict) else {}
    if fields.get("error") or fields.get("isError") or fields.get("is_error"):
        return output, False
    if tool == "run_shell_command":
        end = _SHELL_ENDING.search(output, max(0, len(output) - 1000))
        if not end or not output.startswith("Output: "):
            return output, None
        printed = output[len("Output: ") : end.start()]
        return printed * (printed != "(empty)") + end["failed"], not end["failed"]
    if tool == "Bash":
        if not fields or fields.get("interrupted") or fields.get("backgroundTaskId"):
            return output, None  # Codex gives exit codes only in its events.
        # Claude Code explains an exit code of 1 from such as grep, and calls it no error.
        return output, not fields.get("returnCodeInterpretation")
    if tool == "apply_patch" and (code := re.match(r"Exit code: (\d+)", output)):
        return output, code[1] == "0"
    return output, None if tool == "Monitor" else True


def _text(value: Any) -> str:
    if isinstance(value, str):
        return found[1] if (found := _WRAPPED.fullmatch(value)) else value
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    if not isinstance(value, dict):
        return "" if value is None else json.dumps(value)
    if "stdout" in value:
        return "\n".join(filter(None, map(_text, (value["stdout"], value.get("stderr")))))
    if "structuredPatch" in value:  # It repeats the input, and the whole file as it was.
        return ""
    if value.get("type") in ("image", "audio") or "inlineData" in value:
        return "(not text)"
    for key in ("llmContent", "text", "file", "content"):
        if value.get(key):
            return _text(value[key])
    return json.dumps(value, ensure_ascii=False)
