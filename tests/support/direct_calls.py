"""Calling the fork server from a test's own process, which spares starting the client."""

import marshal
import os
import selectors
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from io import FileIO

# The address behind each forking command.
SERVERS = {}


def run(argv, *, cwd, env, input, timeout):
    """As `subprocess.run` with captured text."""
    if argv[0] in SERVERS:
        answer, out, err = _call(argv, cwd, env, input.encode(errors="replace"), timeout)
        if answer != b"fresh":
            return subprocess.CompletedProcess(argv, int(answer), _text(out), _text(err))
    options = {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
    return subprocess.run(argv, cwd=cwd, env=env, input=input, timeout=timeout, **options)


def _call(argv, cwd, env, unsent, timeout):
    umask = os.umask(0o022)
    os.umask(umask)
    environment = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
    request = marshal.dumps((argv, environment, umask))
    with ExitStack() as ours:
        server = ours.enter_context(socket.socket(socket.AF_UNIX))
        server.connect(SERVERS[argv[0]])
        their_in, stdin = _pipe(ours)
        stdout, their_out = _pipe(ours)
        stderr, their_err = _pipe(ours)
        folder = os.open(cwd, os.O_RDONLY)
        ours.callback(os.close, folder)
        theirs = (their_in, their_out, their_err)
        socket.send_fds(server, [len(request).to_bytes(4)], [*(f.fileno() for f in theirs), folder])
        server.sendall(request)
        for each in theirs:
            each.close()
        outputs = _exchange(stdin, unsent, (server, stdout, stderr), time.monotonic() + timeout)
    if outputs is None:  # The server has killed it, since the connection is closed.
        raise subprocess.TimeoutExpired(argv, timeout)
    return outputs


def _pipe(stack):
    reading, writing = os.pipe()
    return stack.enter_context(FileIO(reading)), stack.enter_context(FileIO(writing, "w"))


def _exchange(stdin, unsent, sources, deadline):
    """All that each source gives until it closes, or None at the deadline."""
    received = {source: bytearray() for source in sources}
    os.set_blocking(stdin.fileno(), False)
    with selectors.PollSelector() as selector:
        selector.register(stdin, selectors.EVENT_WRITE)
        for source in sources:
            selector.register(source, selectors.EVENT_READ)
        while selector.get_map():
            if (left := deadline - time.monotonic()) <= 0:
                return None
            for key, _ in selector.select(left):
                if key.fileobj is stdin:
                    sent = len(unsent)
                    with suppress(BrokenPipeError):
                        sent = stdin.write(unsent) or 0
                    if not (unsent := unsent[sent:]):
                        selector.unregister(stdin)
                        stdin.close()
                elif chunk := os.read(key.fd, 1 << 16):
                    received[key.fileobj] += chunk
                else:
                    selector.unregister(key.fileobj)
    return list(received.values())


def _text(data):
    return data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
