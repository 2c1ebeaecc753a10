"""Whether two trials of one digest were also made on the same content of what they used."""

from collections.abc import Iterable

from evalgit.evidence.uses import Use


class Content:
    """The part of a tree that some trials saw."""

    def __init__(self, used: Iterable[Use] = ()) -> None:
        self._ids: dict[tuple[str, str], str] = {}
        self.add(used)

    def add(self, used: Iterable[Use]) -> None:
        self._ids.update(((use.path, use.kind), use.id) for use in used)

    def contradicts(self, other: "Content") -> bool:
        """Whether no tree can hold both."""
        return any(self._ids.get(key, found) != found for key, found in other._ids.items())

    def agrees_with(self, other: "Content") -> bool:
        """A folder's hash says nothing of one file in it, so that leaves the question open."""
        return not self.contradicts(other) and self._folders() == other._folders()

    def _folders(self) -> set[str]:
        return {path for path, kind in self._ids if kind == "folder"}
