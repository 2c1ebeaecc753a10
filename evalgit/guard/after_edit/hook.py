"""`hook edited`: tells an agent what its edit did to the evals. It never blocks."""

import json
import sys

from evalgit.base.errors import FINE


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--probe"]:
        from evalgit.guard.after_edit.probes import run_probes

        run_probes(sys.stdin.read().split())
    else:
        _respond(json.load(sys.stdin.buffer))
    return FINE


def _respond(payload: dict[str, object]) -> None:
    from evalgit.guard.after_edit.feedback import tell

    if lines := tell(payload):
        event = payload.get("hook_event_name") or "PostToolUse"
        context = {"hookEventName": event, "additionalContext": "\n".join(lines)}
        print(json.dumps({"hookSpecificOutput": context}))
