"""From settings to the code that answers."""

from evalgit import layout
from evalgit.cases.config import Responder
from evalgit.errors import UnavailableError
from evalgit.git.snapshot import Snapshot
from evalgit.processes import Processes
from evalgit.responders.base import Responds


def choose(
    settings: Responder | None, role: str, snapshot: Snapshot, processes: Processes
) -> Responds:
    if settings and settings.command:
        from evalgit.responders.command import Command

        return Command(settings, snapshot.repo.root, processes)
    if settings and settings.python:
        from evalgit.responders.python import PythonFunction

        return PythonFunction(settings, snapshot.repo.root, processes)
    raise UnavailableError(
        f"there is no {role} to ask: set `{role}.command` or `{role}.python` in {layout.CONFIG}"
    )
