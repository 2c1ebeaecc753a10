"""Makes a Python that starts in a scratch copy import the copy, despite an editable install.

It runs as `sitecustomize` under the project's interpreter, which need not have evalgit.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import spec_from_file_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Redirect:
    def __init__(self, original: str, copy: str) -> None:
        self._original = original
        self._copy = copy

    def twin(self, path: str) -> str:
        """The same place in the copy, if the copy has its own."""
        real = os.path.realpath(path)
        if not _within(real, self._original):
            return path
        twin = self._copy + real[len(self._original) :]
        return twin if os.path.exists(twin) and os.path.realpath(twin) == twin else path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """Some editable installs add a finder of their own instead of a folder to `sys.path`."""
        folders = path and [self.twin(folder) for folder in path]
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, folders, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if spec.has_location and spec.origin and self.twin(spec.origin) != spec.origin:
                return spec_from_file_location(name, self.twin(spec.origin))
            return spec
        return None


def _within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _start() -> None:
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    redirect = _Redirect(os.environ["EVALGIT_ORIGINAL"], os.environ["EVALGIT_COPY"])
    if _within(os.getcwd(), os.environ["EVALGIT_COPY"]):  # The judge starts elsewhere.
        sys.path[:] = map(redirect.twin, sys.path)
        sys.meta_path.insert(0, redirect)
    # The interpreter may have a `sitecustomize` of its own, which this one hides.
    this = sys.modules.pop(__name__)
    with suppress(ImportError):
        import_module(__name__)
    sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _start()
