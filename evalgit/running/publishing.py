"""What a note may say in a report that gets committed."""

import os
import re

from evalgit.cases.config import Privacy
from evalgit.cases.privacy import find_private, find_secret
from evalgit.errors import TrialError
from evalgit.terminal import excerpt, printable

_MOST_CHARACTERS = 400
_SHORTEST_SECRET = 12


class Publisher:
    def __init__(self, root: str, privacy: Privacy) -> None:
        self._privacy = privacy
        self._folders = {f"{root}/": "", root: ".", f"{os.path.expanduser('~')}/": "~/"}
        self._folders.pop("//", None)
        self._keys = {
            value: name
            for name, value in os.environ.items()
            if len(value) >= _SHORTEST_SECRET
            and re.search("KEY|TOKEN|SECRET|PASSW|CREDENTIAL", name.upper())
            and not name.startswith("GIT_CONFIG_KEY_")
            and not (value.startswith("/") and os.path.exists(value))
        }

    def __call__(self, note: str, quoted: str = "") -> str:
        for folder, short in self._folders.items():
            note, quoted = note.replace(folder, short), quoted.replace(folder, short)
        try:
            found = self._find(note, quoted)
        except TrialError:
            found = "text that `privacy.patterns` could not scan in time"
        if found:
            return f"withheld, because the text holds {found}"
        return printable(excerpt(note, _MOST_CHARACTERS))

    def objection(self, text: str) -> str | None:
        """What a text holds that keeps it from being committed whole."""
        return self.key_in(text) or find_private(text, self._privacy)

    def key_in(self, text: str) -> str | None:
        names = (name for value, name in self._keys.items() if value in text)
        return next((f"the value of ${name}" for name in names), None)

    def _find(self, note: str, quoted: str) -> str | None:
        if key := self.key_in(note) or self.key_in(quoted):
            return key
        # A cut can split an address too, so a quote that was cut is judged by its whole text.
        whole = find_private if "…" in note else find_secret
        return find_private(note, self._privacy) or whole(quoted, self._privacy)
