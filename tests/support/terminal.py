"""A command on a real pseudo-terminal, with the test at the keyboard."""

import fcntl
import os
import select
import signal
import subprocess
import termios
import time

from tests.support.project import EVALGIT

_PATIENCE_SECONDS = 60


def _let_ctrl_c_work():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background job inherits it ignored.


class Terminal:
    """Use it in a `with`. `shown` is all that the command has written."""

    def __init__(self, project, *arguments, program=EVALGIT, columns=80, ahead="", env=None):
        self._outer, self._inner = os.openpty()
        termios.tcsetwinsize(self._inner, (40, columns))
        self._first_modes = termios.tcgetattr(self._inner)
        self._output = b""
        self._seen = 0
        self.press(ahead)
        self.process = subprocess.Popen(
            [str(word) for word in (program, *arguments)],
            cwd=project.root,
            env=project.environment({"TERM": "xterm", "NO_COLOR": "1", **(env or {})}),
            stdin=self._inner,
            stdout=self._inner,
            stderr=self._inner,
            start_new_session=True,
            preexec_fn=_let_ctrl_c_work,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._outer)
        os.close(self._inner)

    @property
    def shown(self):
        return self._output.decode(errors="replace").replace("\r\n", "\n")

    @property
    def is_restored(self):
        return termios.tcgetattr(self._inner) == self._first_modes

    def press(self, keys):
        os.write(self._outer, keys.encode())
        return self

    def paste(self, text):
        return self.press(f"\x1b[200~{text}\x1b[201~")

    def expect(self, text):
        """Wait for text that comes after the last text expected."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (found := self._output.find(text.encode(), self._seen)) < 0:
            assert self._read(deadline), f"it ended without {text!r}:\n{self.shown}"
        self._seen = found + len(text.encode())
        return self

    def finish(self, code=0):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._read(deadline):
            pass
        assert "Traceback (most recent call last)" not in self.shown, self.shown
        assert self.process.returncode == code, f"exit {self.process.returncode}:\n{self.shown}"
        return self.shown

    def _read(self, deadline):
        """Take in what has been written. False once no more can come."""
        assert time.monotonic() < deadline, f"it is still waiting:\n{self.shown}"
        running = self.process.poll() is None
        if not select.select([self._outer], [], [], 0.02)[0]:
            return running
        self._output += os.read(self._outer, 1 << 16)
        return True
