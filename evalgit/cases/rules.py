"""The rules and settings files that agent CLIs load."""

import posixpath
import re
from collections.abc import Iterable

from evalgit.cases.refs import real_file
from evalgit.git.snapshot import Snapshot

RULES_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")

_IMPORT = r"(?<![\w`@])@((?:\\ |[^\s`])+)"


def imported_files(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """What these files import with `@path`, and what those import in turn."""
    seen = set(paths)
    pending, imported = sorted(seen), []
    while pending:
        sources = {path: real for path in pending if (real := real_file(snapshot, path))}
        contents = dict(snapshot.read(set(sources.values())))
        wanted = {
            posixpath.normpath(posixpath.join(posixpath.dirname(base), name))
            for path, real in sources.items()
            for name in _imports(contents[real])
            for base in (path, real)
        }
        snapshot.prefetch(f"/{path}" for path in wanted)
        pending = sorted(path for path in wanted - seen if real_file(snapshot, path))
        seen.update(pending)
        imported += pending
    return imported


def _imports(content: bytes) -> set[str]:
    names = re.findall(_IMPORT, content.decode("utf-8-sig", "replace"))
    names = [name.replace("\\ ", " ").partition("#")[0] for name in names]
    # Punctuation after a name may belong to the sentence.
    return {form for name in names for form in (name, name.rstrip(".,;:!?)*_\"'")) if form}
