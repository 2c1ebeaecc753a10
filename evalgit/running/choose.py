"""From settings to the code that answers."""

from evalgit.base.errors import UnavailableError
from evalgit.base.processes import Processes
from evalgit.git.snapshot import Snapshot
from evalgit.responders.base import Place, Responds
from evalgit.suite import layout
from evalgit.suite.config import Responder


def choose(
    settings: Responder | None,
    role: str,
    snapshot: Snapshot,
    processes: Processes,
    copy: Snapshot | None = None,
    place: Place | None = None,
) -> Responds:
    """With a `copy` of the project, the responder reads that. An agent is handed its sandbox."""
    tree = copy or snapshot
    root, processes = (place.root, place.processes) if place else (tree.repo.root, processes)
    if settings and role == "embedder":
        from evalgit.responders.embedder import embedder

        return embedder(settings, root, processes, snapshot.repo.root)
    if settings and settings.command:
        from evalgit.responders.command import Command

        return Command(settings, root, processes)
    if settings and settings.python:
        from evalgit.responders.python import PythonFunction

        return PythonFunction(
            settings, root, processes, snapshot.repo.root, place.tops if place else None
        )
    if settings and settings.http:
        from evalgit.responders.endpoint import Endpoint

        return Endpoint(settings, processes.stopping)
    if settings and settings.provider:
        from evalgit.responders.providers import connect

        return connect(settings, tree, processes)
    if settings and settings.agent:
        from evalgit.agents import connect as connect_agent

        return connect_agent(settings, snapshot.repo.root, processes)
    raise UnavailableError.plain(
        f"there is no {role} to ask: set `{role}.command`, `.python`, `.http`, `.provider` "
        f"or `.agent` in {layout.CONFIG}"
    )


def payer(settings: Responder, root: str) -> str | None:
    """Which key or account a model call is billed to; None where evalgit cannot know."""
    if settings.provider:
        from evalgit.responders import providers

        return providers.payer(settings)
    if settings.agent:
        from evalgit import agents

        return agents.payer(settings, root)
    return None
