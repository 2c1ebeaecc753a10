"""The YAML of a board's files, which other tools write too."""

from typing import Any

from yaml import ScalarEvent

from evalgit.cases.document import Document

_NULLS = frozenset({"null", "Null", "NULL", "~"})


class BoardDocument(Document):
    """A bare `null` or `~` is a value left empty. In quotes it is text."""

    def _read(self, event: Any, depth: int) -> Any:
        if type(event) is ScalarEvent and not event.style and event.value in _NULLS:
            event.value = ""
        return super()._read(event, depth)
