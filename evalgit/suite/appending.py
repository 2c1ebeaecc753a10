"""Appending to a case file that is already loaded, by parsing only its last case."""

from collections.abc import Sequence

from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.suite.config import Privacy
from evalgit.suite.entries import CaseFile
from evalgit.suite.parsing import parse_case_file
from evalgit.suite.splicing import Commented, append_entries

_LIST = b"cases:\n"
# YAML counts these as line breaks too.
_OTHER_BREAKS = tuple(each.encode() for each in "\x85\u2028\u2029")


def append_to_loaded(
    path: str, content: bytes, loaded: CaseFile, new: Sequence[Commented], privacy: Privacy
) -> tuple[bytes, CaseFile] | None:
    """The longer file and its cases. None if the last case cannot be read without the rest."""
    if not loaded.entries or not content.endswith(b"\n"):
        return None
    if any(each in content for each in _OTHER_BREAKS):
        return None
    *others, last = loaded.entries
    tail = b"".join(content.splitlines(keepends=True)[last.line - 1 :])
    if not tail.lstrip(b" ").startswith(b"- "):
        return None
    try:
        edited = append_entries(path, _LIST + tail, new)
        entries = parse_case_file(path, edited, privacy).entries
    except EvalgitError:
        return None
    entries = [replace(entry, line=entry.line + last.line - 2) for entry in entries]
    if entries[0] != last or len(entries) != 1 + len(new):
        return None
    longer = content.removesuffix(tail) + edited.removeprefix(_LIST)
    return longer, replace(loaded, entries=others + entries)
