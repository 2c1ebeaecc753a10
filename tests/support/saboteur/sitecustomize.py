"""Loaded into evalgit through PYTHONPATH: logs each step that changes the project, and fails one.

SABOTAGE is `log`, `kill N` or `full N`. Children do not inherit it.
"""

import errno
import os
import signal
import sys
import threading

ACTION, _, MOMENT = os.environ.pop("SABOTAGE", "").partition(" ")
ROOT = os.getcwd() + "/"
steps = []
inside = threading.local()


def step_of(event, arguments):
    if event == "subprocess.Popen":
        return next((w for w in arguments[1][:2] if w in ("add", "commit", "/bin/sh")), None)
    if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return None
    if event in ("open", "os.rename", "os.remove") and isinstance(arguments[0], str):
        is_own = arguments[0].startswith(ROOT) and "/.git/evalgit" not in arguments[0]
        if is_own and (event != "os.remove" or os.path.lexists(arguments[0])):
            return event
    return None


def strike(step, arguments):
    if step == "open":  # The worst moment: the file is made or emptied, and nothing is in it.
        os.close(os.open(arguments[0], arguments[2], 0o666))
    if ACTION == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), arguments[0])


def watch(event, arguments):
    if getattr(inside, "hook", False) or not (step := step_of(event, arguments)):
        return
    inside.hook = True
    try:
        steps.append(step)
        if ACTION == "log":
            with open(os.path.expanduser("~/steps"), "a") as log:
                log.write(step + "\n")
        elif len(steps) > int(MOMENT) and (ACTION == "kill" or step == "open"):
            strike(step, arguments)
    finally:
        inside.hook = False


if ACTION:
    sys.addaudithook(watch)
