"""The entry point, and the one place where errors become exit codes."""

import gc
import io
import os
import sys
from typing import NoReturn

from evalgit.errors import CANNOT_VERIFY, INTERRUPTED, EvalgitError

_CLOSED_PIPE = 141


def main() -> NoReturn:
    # Commands build many small records and few cycles; collecting would double a large load.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For terminals that are not UTF-8.
    try:
        code = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = _CLOSED_PIPE
    except EvalgitError as error:
        code = _fail(str(error))
    except OSError as error:
        code = _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except UnicodeEncodeError as error:
        code = _fail(f"this locale cannot encode {error.object[:80]!a}; set PYTHONUTF8=1")
    except MemoryError:
        code = _fail("out of memory; allow it more, or split the largest files")
    except KeyboardInterrupt:
        code = INTERRUPTED
    gc.freeze()  # Spares the collection at exit.
    sys.exit(code)


def _dispatch(arguments: list[str]) -> int:
    """Hooks and a plain `gate` run on every push, so they do not wait for click to load."""
    name, rest = (arguments[0], arguments[1:]) if arguments else ("", [])
    if name == "hook" and rest and "--help" not in rest:
        from evalgit.hooks.dispatch import run_hook

        return run_hook(rest[0], rest[1:])
    revisions = [word for word in rest if word != "--json"]
    if name == "gate" and len(revisions) < 2 and not "".join(revisions).startswith("-"):
        from evalgit.hooks.gate import gate

        return gate(*revisions, as_json="--json" in rest)
    from evalgit.cli.group import invoke
    from evalgit.hooks.reserved import refuse_agents

    refuse_agents(arguments)
    return invoke(arguments)


def _fail(message: str) -> int:
    from evalgit.terminal import printable, say_json, warn

    if "--json" in sys.argv:
        say_json({"error": printable(message)})
    warn(f"evalgit: {message}", "red")
    return CANNOT_VERIFY
