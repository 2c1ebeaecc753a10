"""The text of the forking `evalgit`. It imports only what is built in or tiny."""

import _signal
import _socket
import marshal
import posix
import sys


def call(address, fresh_evalgit):
    """Have the server run this command line, and end as that process ends."""
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    server = _socket.socket(_socket.AF_UNIX)
    umask = posix.umask(0)
    posix.umask(umask)
    request = marshal.dumps((sys.argv, posix.environ, umask))
    descriptors = (0, 1, 2, posix.open(".", posix.O_RDONLY))
    packed = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
    server.connect(address)
    server.sendmsg([len(request).to_bytes(4)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])
    server.sendall(request)
    answer = server.recv(16)
    if answer == b"fresh":
        posix.execv(fresh_evalgit, [fresh_evalgit, *sys.argv[1:]])
    if (code := int(answer)) < 0:
        posix.kill(posix.getpid(), -code)
    posix._exit(code if code >= 0 else 128 - code)
