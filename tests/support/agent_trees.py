"""Projects in which each file holds its own marker, and what their cases are bound to."""

import re

from evalgit.evidence.assessment import Assessment
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot


def mark(path):
    return f"MARK_{re.sub('[^A-Za-z]', '_', path)}_END"


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: Does {name}.\n{more}---\n"


def plant(project, files):
    for path, text in files.items():
        project.write(path, f"{text}{mark(path)}\n")


def marked_in(text, paths):
    return {path for path in paths if mark(path) in text}


def states(project):
    snapshot = Snapshot.of_worktree(Repository(str(project.root)))
    return {row.state for row in Assessment(snapshot).rows}


def bound_paths(project, paths):
    """The files in which a change to the marker alone takes a pass away."""
    assert states(project) == {"passed"}
    bound = set()
    for path in paths:
        before = project.read(path)
        project.replace(path, mark(path), "changed")
        if states(project) != {"passed"}:
            bound.add(path)
        project.write(path, before)
    return bound
