"""An `evalgit` command that starts in a fraction of the time.

Starting Python and importing is most of what a call costs. So a server imports everything once,
and forks a process for each call, with the caller's arguments, folder, environment and streams.
"""

import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.direct_calls import SERVERS
from tests.support.project import EVALGIT, Machine

_HERE = Path(__file__).parent


@contextmanager
def forking_evalgit():
    """The path of the command, which is alone in its folder."""
    with (
        # The address of a socket must be short, and pytest's folders are not.
        tempfile.TemporaryDirectory(prefix="evalgit-") as name,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        folder = Path(name).resolve()
        address = str(folder / "socket")
        listener.bind(address)
        listener.listen(64)
        command = folder / "bin/evalgit"
        command.parent.mkdir()
        client = (_HERE / "client.py").read_text()
        command.write_text(f"#!{sys.executable} -IS\n{client}\ncall({address!r}, {EVALGIT!r})\n")
        command.chmod(0o755)
        with subprocess.Popen(
            [sys.executable, "-P", _HERE / "server.py", str(listener.fileno())],
            cwd=folder,
            env=Machine(folder, []).env,
            stdin=subprocess.PIPE,  # It ends when this closes.
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        ):
            listener.close()
            SERVERS[str(command)] = address
            yield command
