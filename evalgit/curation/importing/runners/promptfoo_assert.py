"""Runs one promptfoo assertion as an evalgit check. `evalgit case import` wrote this file.

The first argument is the assertion. Further ones only tell evalgit which files it reads.
"""

from __future__ import annotations

import asyncio
import inspect
import json
import math
import os
import runpy
import sys
import textwrap
import traceback
from contextlib import suppress
from typing import Any


def load(code: str) -> Any:
    if code.startswith("file://"):
        path, _, name = code[len("file://") :].partition(":")
        sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
        return runpy.run_path(path)[name or "get_assert"]
    body = code if "\n" in code else f"return {code}"
    names: dict[str, Any] = {"json": json, "math": math}
    exec(f"def main(output, context):\n{textwrap.indent(body, '    ')}", names)
    return names["main"]


def passes(result: Any, threshold: float | None) -> bool:
    if isinstance(result, str):
        result = json.loads(result if result.startswith("{") else result.lower())
    if isinstance(result, bool):
        return result
    if hasattr(result, "__dict__"):
        result = vars(result)
    if isinstance(result, dict):
        is_enough = threshold is None or result.get("score", threshold) >= threshold
        return result.get("pass", result.get("pass_")) is True and is_enough
    return bool(result > 0 if threshold is None else result >= threshold)


def main() -> int:
    assertion, trial = json.loads(sys.argv[1]), json.load(sys.stdin.buffer)
    variables, output = trial.get("vars") or {}, trial["response"]
    if assertion.get("parse"):
        with suppress(ValueError):
            output = json.loads(output)
    context = {"vars": variables, "prompt": trial["prompt"], "config": assertion.get("config")}
    function = load(assertion["value"])
    try:
        result = function(output, context)
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        if passes(result, assertion.get("threshold")):
            return 0
        print(f"python gave {result!r}")
    except ImportError:
        raise
    except Exception as error:  # To promptfoo, code that raises on an answer fails it.
        print(repr(error))
    return 1


if __name__ == "__main__":
    try:
        status = main()
    except BaseException:  # Even `sys.exit(0)` in the assertion is no verdict.
        traceback.print_exc()
        status = 2
    sys.exit(status)
