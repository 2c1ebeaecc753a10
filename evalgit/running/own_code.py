"""Children whose Python imports this checkout's code, wherever an editable install points."""

import os

from evalgit.base.processes import Processes

# It holds only `redirect_imports`, under the name that Python runs at start.
_STARTUP = os.path.join(os.path.dirname(__file__), "startup")


def processes_in(top: str) -> Processes:
    processes = Processes()
    folders = filter(None, [_STARTUP, processes.environment.get("PYTHONPATH")])
    processes.environment.update(
        PYTHONPATH=os.pathsep.join(folders), EVALGIT_ORIGINAL=top, EVALGIT_COPY=top
    )
    return processes
