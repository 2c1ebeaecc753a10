"""Small transcripts in each format.

write_transcript(machine.home, "codex", project.root, person("Hi"), agent("Hello"), name="one")
"""

import json
import re

from evalgit.agents.transcripts import Event

SOURCES = ("claude", "codex", "gemini", "chat")


def person(text):
    return Event("person", text)


def agent(text):
    return Event("agent", text)


def tool(command, rejected=False):
    return Event("tool", command, "shell", rejected)


INTERRUPTION = Event("interruption")
CORRECTED = (person("How long for refunds?"), agent("60 days."), person("No, that's wrong. 30."))


def write_transcript(home, source, folder, *events, name="one", at=None, output="ok"):
    """Write a session started in `folder` where its tool keeps it. Every call prints `output`."""
    slug = re.sub("[^A-Za-z0-9]", "-", str(folder))
    place, lines = {
        "claude": (f".claude/projects/{slug}/{name}", _claude),
        "codex": (f".codex/sessions/2026/01/01/rollout-{name}", _codex),
        "gemini": (f".gemini/tmp/{slug}/chats/session-{name}", _gemini),
        "chat": (f"chats/{name}", _chat),
    }[source]
    path = home / f"{place}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    if source == "gemini":
        (path.parent.parent / ".project_root").write_text(str(folder))
    stamp = {"timestamp": at} if at else {}
    with path.open("w") as file:
        for line in lines(name, str(folder), events, output):
            file.write(json.dumps(stamp | line) + "\n")
    return path


def claude_line(kind, content, **fields):
    return {"type": kind, "message": {"role": kind, "content": content}, **fields}


def _claude(name, folder, events, output):
    common = {"sessionId": name, "cwd": folder}
    for number, event in enumerate(events):
        if event.kind == "tool":
            call = {"type": "tool_use", "id": f"t{number}", "name": "Bash"}
            yield claude_line("assistant", [call | {"input": {"command": event.text}}], **common)
            result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
            denial = {"toolDenialKind": "user-rejected"} if event.rejected else {}
            yield claude_line("user", [result], **common, **denial)
        elif event.kind == "agent":
            yield claude_line("assistant", [{"type": "text", "text": event.text}], **common)
        else:
            text = event.text if event.kind == "person" else "[Request interrupted by user]"
            yield claude_line("user", text, **common)


def _codex(name, folder, events, output):
    yield {"type": "session_meta", "payload": {"id": name, "cwd": folder, "source": "cli"}}
    for event in events:
        if event.kind == "interruption":
            payload = {"type": "turn_aborted", "reason": "interrupted"}
            yield {"type": "event_msg", "payload": payload}
            continue
        if event.kind == "tool":
            item = {"type": "CommandExecution", "command": ["sh", "-c", event.text]}
            item["status"] = "declined" if event.rejected else "completed"
            item["aggregated_output"] = output
        else:
            kind = "UserMessage" if event.kind == "person" else "AgentMessage"
            item = {"type": kind, "content": [{"type": "text", "text": event.text}]}
        yield {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def _gemini(name, folder, events, output):
    yield {"sessionId": name, "projectHash": "0" * 64, "kind": "main"}
    for number, event in enumerate(events):
        record = {"id": f"m{number}", "type": "gemini", "content": event.text}
        if event.kind == "tool":
            call = {"name": "run_shell_command", "args": {"command": event.text}}
            ended = {"status": "cancelled" if event.rejected else "success", "result": output}
            for state in ({"status": "scheduled"}, ended):
                yield record | {"content": "", "toolCalls": [call | state]}
        elif event.kind == "interruption":
            yield record | {"type": "info", "content": "Request cancelled."}
        elif event.kind == "person":
            yield record | {"type": "user", "content": [{"text": event.text}]}
        else:
            yield record


def _chat(name, folder, events, output):
    yield {"role": "system", "content": "Be brief."}
    for event in events:
        if event.kind == "tool":
            call = {"function": {"name": "shell", "arguments": event.text}}
            yield {"role": "assistant", "content": None, "tool_calls": [call]}
            yield {"role": "tool", "content": output}
        elif event.kind != "interruption":
            yield {"role": "user" if event.kind == "person" else "assistant", "content": event.text}
