"""Agent CLIs as subjects and judges, one folder to each. Imports are lazy, for the hooks' sake."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalgit.base.processes import Processes
    from evalgit.responders.base import Responds
    from evalgit.suite.config import Responder


def connect(settings: "Responder", root: str, processes: "Processes") -> "Responds":
    from evalgit.agents.agent import Agent

    return Agent(settings, root, processes)


def payer(settings: "Responder", root: str) -> str:
    """Which key, account or login the CLI will bill. It starts nothing and shows no key."""
    from evalgit.agents.agent import driver_for
    from evalgit.base.errors import UnavailableError

    try:
        return driver_for(settings, root).payer()
    except UnavailableError as error:
        return f"an unknown account ({error})"
