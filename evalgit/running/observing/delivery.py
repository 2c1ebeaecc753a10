"""Bringing home what trials wrote in a copy. Nothing is deleted there, and nothing is dropped."""

import filecmp
import os
import shutil
import time
from contextlib import suppress

from evalgit.git.repository import Repository
from evalgit.running.observing.original import LEFT_OUT, entries_of
from evalgit.suite import layout


class Delivery:
    def __init__(self, repo: Repository, source: str, home: str) -> None:
        """Paths start at `source` in the copy, for which `home` is the real folder."""
        self._source, self._home = source, home
        name = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{os.urandom(4).hex()}"
        self._aside = f"{repo.common_dir}/{layout.KEPT}/written/{name}"

    def bring(self, path: str, *, replaces: bool) -> None:
        """Folders are merged. Unless it `replaces` a file of the same name, it is put aside."""
        source, home = f"{self._source}/{path}", f"{self._home}/{path}"
        try:
            if not os.path.lexists(home):
                shutil.move(source, home)
            elif os.path.islink(source):
                return
            elif os.path.isdir(source) and os.path.isdir(home):
                for entry in entries_of(source):
                    if entry.name not in LEFT_OUT:
                        self.bring(f"{path}/{entry.name}", replaces=replaces)
            elif replaces and os.path.isfile(source) and _is_plain_file(home):
                shutil.move(source, home)
            elif not filecmp.cmp(source, home, shallow=False):
                self._put_aside(path)
        except OSError:
            self._put_aside(path)

    def _put_aside(self, path: str) -> None:
        with suppress(OSError):
            os.makedirs(os.path.dirname(target := f"{self._aside}/{path}"), exist_ok=True)
            shutil.move(f"{self._source}/{path}", target)


def _is_plain_file(location: str) -> bool:
    """A link may lead to a file that git tracks."""
    return os.path.isfile(location) and not os.path.islink(location)
