"""A project's rules files and skills, and what those import."""

import posixpath
import re
from collections.abc import Iterable

from evalgit.git.patterns import escape
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.agent_profiles import PROFILES, RULES_FILES
from evalgit.suite.refs import real_file

SKILL_FILE = "SKILL.md"

_OTHER_PEOPLES = frozenset({"node_modules", "site-packages", "vendor", "third_party"})
_IMPORT = r"(?<![^\W_])(?<![`@])@((?:\\ |[^\s`\x00-\x1f]){1,1024})"
_FROM_ROOT = [folder for each in PROFILES.values() for folder in each.imports_from_root]


def project_files(snapshot: Snapshot) -> list[str]:
    """Every file but evalgit's own and those of vendored code."""
    return [
        path
        for path in snapshot.below("")
        if not layout.is_own(path) and _OTHER_PEOPLES.isdisjoint(path.split("/"))
    ]


def rules_and_imports(snapshot: Snapshot, files: list[str]) -> tuple[set[str], set[str]]:
    rules = {path for path in files if posixpath.basename(path) in RULES_FILES}
    return rules, {path for path in imported_files(snapshot, rules) if not layout.is_own(path)}


def skill_files(files: list[str]) -> list[str]:
    return [path for path in files if posixpath.basename(path) == SKILL_FILE]


def imported_files(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """What these files import with `@path`, and what those import in turn."""
    return [path for path in imported_names(snapshot, paths) if real_file(snapshot, path)]


def imported_names(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    """Like `imported_files`, with the names that lead to no file of this snapshot."""
    seen = set(paths)
    pending, imported = sorted(seen), []
    while pending:
        prefetch_paths(snapshot, pending)
        sources = {path: real for path in pending if (real := real_file(snapshot, path))}
        names = snapshot.derive("imports", list[str], set(sources.values()), _imports)
        wanted = {
            posixpath.normpath(posixpath.join(folder, name))
            for path, real in sources.items()
            for name in names[real]
            for folder in _starting_folders(path, real)
        }
        pending = sorted(wanted - seen)
        seen.update(pending)
        imported += pending
    return imported


def prefetch_paths(snapshot: Snapshot, paths: Iterable[str]) -> None:
    """Without this, following each of these paths would start a git process of its own."""
    snapshot.prefetch(f"/{escape(path)}" for path in paths)


def _starting_folders(path: str, real: str) -> set[str]:
    folders = {posixpath.dirname(path), posixpath.dirname(real)}
    return folders | {""} if any(folder in path for folder in _FROM_ROOT) else folders


def _imports(_path: str, content: bytes) -> list[str]:
    return imports_in(content.decode("utf-8-sig", "replace"))


def imports_in(text: str) -> list[str]:
    names = re.findall(_IMPORT, text)
    names = [name.replace("\\ ", " ").partition("#")[0] for name in names]
    # Punctuation after a name may belong to the sentence.
    return sorted({form for name in names for form in (name, name.rstrip(".,;:!?)*_\"'")) if form})
