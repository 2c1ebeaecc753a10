"""Any exception as a message for a person. Every command and hook reports through it."""

import os

from evalgit.base.errors import EvalgitError
from evalgit.base.files import temporary_root
from evalgit.base.terminal import excerpt


def explain(error: BaseException) -> str:
    if isinstance(error, EvalgitError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, UnicodeEncodeError):
        return f"this locale cannot encode {error.object[:80]!a}; set PYTHONUTF8=1"
    if isinstance(error, MemoryError):
        return "out of memory; allow it more, or split the largest files"
    what = excerpt(f"{type(error).__name__}: {error}", 200)
    try:
        return f"unexpected error ({what}). The traceback is in {_save_traceback(error)}"
    except OSError:
        return f"unexpected error ({what}). No temporary folder could take the traceback"


def _save_traceback(error: BaseException) -> str:
    """In a file that only its owner can read, since an exception may quote anything."""
    import tempfile
    import traceback

    descriptor, path = tempfile.mkstemp(".txt", "evalgit-crash-", temporary_root())
    with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
        traceback.print_exception(error, file=file)
    return path
