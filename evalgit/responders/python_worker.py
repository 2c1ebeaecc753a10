"""Calls one function for each line of stdin.

It runs as a script under the project's interpreter, which may be old and need not have evalgit.
"""

from __future__ import annotations

import importlib
import json
import os
import sys

TYPE_CHECKING = False  # Importing typing would add a third to the start-up time.
if TYPE_CHECKING:
    from typing import Any


def serve(target: str) -> None:
    # The function keeps neither channel: its prints go to stderr, and its stdin is empty.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode

    def reply(message: dict[str, Any]) -> None:
        replies.write(encode(message).encode("utf-8", "replace") + b"\n")
        replies.flush()

    try:
        function = _load(target)
    except Exception as error:
        return reply({"error": _describe(error)})
    reply({})
    loop = None
    for line in requests:
        try:
            value = function(json.loads(line))
            if hasattr(value, "__await__"):
                import asyncio

                loop = loop or asyncio.new_event_loop()
                asyncio.set_event_loop(loop)
                value = loop.run_until_complete(value)
            if isinstance(value, str) or hasattr(value, "keys"):
                reply({"value": value})
            else:
                reply({"error": f"returned {type(value).__name__}, not text or a mapping"})
        except Exception as error:
            reply({"error": f"raised {_describe(error)}"})
    return None


def _load(target: str) -> Any:
    root = os.getcwd()
    # This script's folder must not shadow the project's modules.
    here = os.path.dirname(os.path.realpath(__file__))
    others = [path for path in sys.path if os.path.realpath(path) != here]
    sys.path[:] = [root, os.path.join(root, "src"), *others]
    del sys.argv[1:]
    module, _, name = target.partition(":")
    found = importlib.import_module(module)
    for attribute in name.split("."):
        found = getattr(found, attribute)
    return found


def _plain(value: Any) -> Any:
    return dict(value) if hasattr(value, "keys") else str(value)


def _describe(error: Exception) -> str:
    place, frame = "", error.__traceback__
    while frame:
        path = os.path.relpath(frame.tb_frame.f_code.co_filename)
        ours = frame.tb_frame.f_globals is globals()
        if not (ours or path.startswith(("..", "<")) or "site-packages" in path):
            place = f" at {path}:{frame.tb_lineno}"
        frame = frame.tb_next
    return f"{type(error).__name__}{place}: {error}"


if __name__ == "__main__":
    serve(sys.argv[1])
