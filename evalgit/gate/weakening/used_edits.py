"""What became of the files that failed trials were seen to use."""

from collections.abc import Iterator

from evalgit.evidence.changed_uses import Earlier, changed_uses
from evalgit.evidence.used import View
from evalgit.evidence.uses import Use, Used
from evalgit.git.snapshot import Snapshot

# By path, its entry for those trials: empty if nothing was there, None if that cannot be told.
Edits = dict[str, str | None]


class UsedEdits:
    def __init__(self, base: Snapshot, now: Snapshot) -> None:
        self._base, self._earlier = base, Earlier(now)

    def since(self, view: View, report: str, used: Used) -> Edits:
        found: Edits = {}
        # What only left the case's sandbox is still in the tree, and was not edited.
        for use in View(view.snapshot).lapsed(view.lapsed(used)):
            then = next(
                (each for each in self._trees(view, report, use) if each.holds([use])), None
            )
            for change in changed_uses(view, [use], then):
                if use.kind == "file":
                    found[change.path] = use.id
                elif use.kind == "folder" and then:
                    found[change.path] = then.below(change.path).get(change.path, "")
                else:
                    found.setdefault(change.path, None)
        return found

    def _trees(self, view: View, report: str, use: Use) -> Iterator[View]:
        """A report has one hash for a folder. A commit that matches it has the files."""
        if use.kind != "file":
            yield view.at(self._base)
            yield from filter(None, [self._earlier.view(report, view)])
