"""Finding a project's own rules files and skills."""

import posixpath

from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.rules import RULES_FILES, imported_files

SKILL_FILE = "SKILL.md"

_OTHER_PEOPLES = frozenset({"node_modules", "site-packages", "vendor", "third_party"})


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
