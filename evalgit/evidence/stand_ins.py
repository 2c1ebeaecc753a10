"""The files behind `path` and `mcp_config`, which must be at hand while the subject works."""

import posixpath
from contextlib import suppress

from evalgit.base.errors import TrialError
from evalgit.evidence.named_files import command_patterns
from evalgit.git.listing import Files
from evalgit.git.patterns import escape
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.refs import select_inputs
from evalgit.suite.staging import Stage, servers_of


def stand_in_files(snapshot: Snapshot, stage: Stage) -> Files:
    """Whole folders, since a stand-in may read any file beside it."""
    places = [*stage.path, *filter(None, [stage.mcp_config])]
    files = select_inputs(snapshot, [f"/{escape(place)}" for place in places]) if places else {}
    with suppress(TrialError):  # Admission reports it.
        for server in (servers_of(snapshot, stage) or {}).values():
            words = filter(None, [server.command, *server.args, *server.env.values()])
            named = select_inputs(snapshot, command_patterns(" ".join(words)))
            folders = {posixpath.dirname(path) for path in named}
            beside = [f"/{escape(each)}" for each in folders if each.startswith(f"{layout.EVAL}/")]
            files |= named | select_inputs(snapshot, beside)
    return files
