"""Writing stamps into the case files of the working tree."""

from collections import defaultdict

from evalgit.base.files import locked, read_bytes, write_atomically
from evalgit.suite.admission import Admission
from evalgit.suite.entries import Entry
from evalgit.suite.loading import location
from evalgit.suite.stamps import STAMP_KEY


def stamp_admitted(admission: Admission) -> list[Entry]:
    """Stamp each case that passes admission and lacks a current stamp. Returns those cases."""
    suite = admission.suite
    due = [entry for entry in suite.entries.values() if not entry.is_stamped]
    if not due:
        return []
    from evalgit.suite.editing import set_fields, stamp_heirs

    admission.prefetch(due)
    due = [entry for entry in due if not admission.problems(entry)]
    by_file: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for entry in due:
        by_file[entry.path][entry.case.id] = {STAMP_KEY: entry.stamp}
    repo = suite.snapshot.repo
    with locked(repo.common_dir):
        for path, changes in by_file.items():
            content = read_bytes(location(repo, path))
            for heir in stamp_heirs(path, content) - changes.keys():
                # An empty stamp keeps a refused case from taking on its parent's.
                changes[heir] = {STAMP_KEY: ""}
            write_atomically(location(repo, path), set_fields(path, content, changes))
    return due
