"""A project that is itself a plugin, loaded from beside the sandbox as an installed one would be.

Claude Code denies every write in a folder that it has loaded as a plugin.
"""

import json
import os
from typing import Any

from evalgit.agents.conversation import Conversation
from evalgit.base.errors import TrialError


class Plugins:
    def __init__(self, conversation: Conversation) -> None:
        self.folders = list(conversation.plugins)
        self.copies: dict[str, str] = {}  # With the folder that each stands for.
        if not conversation.allows("Bash", "Edit", "Write"):
            return
        for number, plugin in enumerate(conversation.plugins):
            if _holds(plugin, conversation.root):
                copy = conversation.folder(f"plugin-{number}/{os.path.basename(plugin)}")
                try:
                    _link(plugin, plugin, copy)
                except OSError as error:
                    raise TrialError.quoting("cannot copy the plugin", error) from None
                self.folders[number], self.copies[copy] = copy, plugin

    def in_sandbox(self, given: Any) -> Any:
        """A call's input, with each path in a copy leading to the project's own file."""
        for copy, plugin in self.copies.items():
            old, new = (json.dumps(path)[1:-1] for path in (copy, plugin))
            given = json.loads(json.dumps(given).replace(old, new))
        return given


def _link(plugin: str, folder: str, copy: str) -> None:
    """A hard link shares its file's access time, so reads are still seen."""
    for entry in list(os.scandir(folder)):
        target = os.path.join(copy, entry.name)
        if entry.is_symlink():
            real = os.path.realpath(entry.path)
            os.symlink(os.path.relpath(real, folder) if _holds(plugin, real) else real, target)
        elif entry.is_file():
            os.link(entry.path, target)
        elif entry.is_dir() and entry.name != ".git":
            os.mkdir(target)
            _link(plugin, entry.path, target)


def _holds(folder: str, path: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
