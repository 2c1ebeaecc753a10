"""What an agent's case is bound to before it runs, under the current digest scheme."""

from collections.abc import Hashable

from msgspec import Struct

from evalgit.git.listing import Files
from evalgit.git.patterns import escape
from evalgit.git.snapshot import Snapshot
from evalgit.suite.agent_profiles import PROFILES
from evalgit.suite.config import Responder
from evalgit.suite.refs import select_inputs
from evalgit.suite.schema import Case
from evalgit.suite.stamps import canonical, fingerprint


class AgentBinding(Struct, frozen=True, kw_only=True):
    files: Files  # Loaded at start, and bound by their whole content.
    listings: dict[str, str] = {}  # By path, a hash of the part of a file that is listed at start.
    settings: dict[str, str] = {}  # Hashes of what else counts. No name may be a subject's key.
    view: Files | None = None  # What a trial can take from the tree under test; None for all.


def sandbox_key(case: Case) -> Hashable:
    """Cases of one subject and `inputs` that have the same key get the same `bind_agent`."""
    keys = case.workspace, case.skills, case.plugins
    return None if keys == (None, None, None) else canonical(keys)


def patterns_to_list(snapshot: Snapshot, subject: Responder, case: Case) -> list[str]:
    """What `bind_agent` will look at, so that one git process can list it for all cases."""
    from evalgit.evidence.harness import start_patterns
    from evalgit.suite.staging import stage_of

    stage = stage_of(subject, case)
    folders = (*PROFILES[stage.agent].folders, *stage.plugins)
    return [*start_patterns(snapshot, stage), *(f"/{escape(name)}" for name in folders)]


def bind_agent(snapshot: Snapshot, subject: Responder, case: Case) -> AgentBinding:
    """The keys themselves are in the digest with the subject's settings and the case's fields."""
    from evalgit.evidence.harness import Harness
    from evalgit.suite.staging import stage_of

    harness = Harness(snapshot, stage_of(subject, case))
    files = harness.start
    if harness.folder:
        files = files | select_inputs(snapshot, [f"/{escape(harness.folder)}"])
    return AgentBinding(
        files=files,
        listings={item.path: item.heading.id for item in harness.listed if item.path not in files},
        settings={} if harness.is_tree else {"overlay": fingerprint(harness.borrowed)[:16]},
        view=harness.view,
    )
