"""Imports evalgit once, then forks it for each client. Run as a script."""

import atexit
import compileall
import gc
import importlib
import marshal
import os
import re
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import |import ([\w.]+)(?: as \w+)?$)", re.MULTILINE)
_PATTERN = re.compile(r'\bre\.(?!compile)\w+\(r"([^"\n]+)", ')
_READ_AT_START = (b"PYTHON", b"LANG", b"LC_", b"TZ", b"LD_", b"SSL_", b"COVERAGE")


def preload():
    """All of evalgit, and all that it imports, however late."""
    import evalgit

    package = Path(evalgit.__file__).parent
    for path in sorted(package.rglob("*.py")):
        source = path.read_text()
        names = ["".join(found) for found in _IMPORT.findall(source)]
        if path.stem not in ("__init__", "__main__", "sitecustomize"):
            names.append(".".join(path.relative_to(package.parent).with_suffix("").parts))
        for name in names:
            with suppress(Exception):  # A command that needs it will fail as it would anyway.
                importlib.import_module(name)
        for pattern in _PATTERN.findall(source):
            with suppress(re.error):
                re.compile(pattern)
    warm_up(package)
    gc.freeze()


def warm_up(package):
    """What every process would work out for itself, and then remember."""
    import msgspec

    from evalgit.git import cache

    for packages in (cache._CORE, ("",)):
        cache._source_checksum(packages)
    records = [msgspec.Struct]
    for record in records:
        records += record.__subclasses__()
        with suppress(TypeError, NameError):  # It is never decoded.
            msgspec.json.Decoder(record)
    # As an install does. Subjects write no bytecode, so each would compile this anew.
    compileall.compile_dir(package / "running/startup", quiet=2)


def start_settings(environment):
    return {
        name: value
        for name, value in environment.items()
        if name.startswith(_READ_AT_START) and value and name != b"PYTHONDONTWRITEBYTECODE"
    }


def serve(listener):
    """Returns only in a forked process, with its request."""
    ended, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    running = {}
    while True:
        ready = select.select([sys.stdin, listener, ended, *running.values()], [], [])[0]
        for pid, client in list(running.items()):
            if client in ready or sys.stdin in ready:  # Whoever waited for it is gone.
                os.kill(pid, signal.SIGKILL)
            finished, status = os.waitpid(pid, os.WNOHANG)
            if finished:
                with running.pop(pid), suppress(OSError):
                    client.sendall(b"%d" % os.waitstatus_to_exitcode(status))
        if sys.stdin in ready:
            os._exit(0)
        if ended in ready:
            ended.recv(4096)
        if listener not in ready:
            continue
        if "evalgit" not in sys.modules:  # Only now, as many test runs never call.
            preload()
        client = listener.accept()[0]
        size, descriptors, *_ = socket.recv_fds(client, 4, 4)
        with suppress(EOFError, OSError):  # The client was killed.
            argv, environment, umask = marshal.loads(
                client.recv(int.from_bytes(size), socket.MSG_WAITALL)
            )
            is_usual = start_settings(environment) == start_settings(os.environb)
            if not is_usual or any(map(os.isatty, descriptors)):
                client.sendall(b"fresh")
                client.close()
            elif pid := os.fork():
                running[pid] = client
            else:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for each in (listener, ended, wakeup, client, *running.values()):
                    each.close()
                return argv, environment, umask, descriptors
        for descriptor in descriptors:
            os.close(descriptor)


def become(argv, environment, umask, descriptors):
    *streams, folder = descriptors
    os.fchdir(folder)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
    for descriptor in descriptors:
        os.close(descriptor)
    # The old objects remember what kind of file they were opened on.
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        options = {"encoding": old.encoding, "errors": old.errors, "newline": "\n"}
        buffering = 1 if name == "stderr" else -1
        new = os.fdopen(number, old.mode, buffering, closefd=False, **options)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
    os.umask(umask)
    os.environb.clear()
    os.environb.update(environment)
    sys.argv = argv


def run():
    """End as Python does, short of taking apart every module."""
    from evalgit.cli.main import main

    try:
        main()
    except SystemExit as ending:
        if not isinstance(ending.code, int):
            raise
        threading._shutdown()
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        os._exit(ending.code)


if __name__ == "__main__":
    become(*serve(socket.socket(fileno=int(sys.argv[1]))))
    run()
