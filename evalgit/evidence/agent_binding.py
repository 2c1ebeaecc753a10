"""What an agent's case is bound to before it runs, under the current digest scheme."""

from collections.abc import Hashable

from msgspec import Struct

from evalgit.evidence.agent_files import agent_files, agent_patterns
from evalgit.git.listing import Files
from evalgit.git.snapshot import Snapshot
from evalgit.suite.config import Responder
from evalgit.suite.schema import Case


class AgentBinding(Struct, frozen=True, kw_only=True):
    files: Files  # Loaded at start, and bound by their whole content.
    listings: dict[str, str] = {}  # By path, a hash of the part of a file that is listed at start.
    settings: dict[str, str] = {}  # By name, a hash of what else counts, such as the workspace.
    view: Files | None = None  # What a trial can take from the tree under test; None for all.


def sandbox_key(case: Case) -> Hashable:
    """Cases of one subject and `inputs` that have the same key get the same `bind_agent`."""
    return None


def patterns_to_list(snapshot: Snapshot, subject: Responder, case: Case) -> list[str]:
    """What `bind_agent` will look at, so that one git process can list it for all cases."""
    return agent_patterns(subject.agent or "")


def bind_agent(snapshot: Snapshot, subject: Responder, case: Case) -> AgentBinding:
    return AgentBinding(files=agent_files(snapshot, subject.agent or ""))
