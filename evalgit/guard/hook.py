"""The agent guard: a pre-tool hook that denies with exit 2 and allows with a silent exit 0."""

import sys

from evalgit.base.terminal import some, warn
from evalgit.guard import budget
from evalgit.guard.messages import Denied
from evalgit.guard.payload import check_call

_ALLOW, _DENY = 0, 2


def main(arguments: list[str]) -> int:
    if arguments:
        warn(f"evalgit: `hook guard` takes no arguments, and ignores {some(arguments)}.")
    try:
        with budget.limited():
            check_call(sys.stdin.buffer.read())
    except Denied as denial:
        warn(f"evalgit guard: {denial}", "")
        return _DENY
    return _ALLOW
