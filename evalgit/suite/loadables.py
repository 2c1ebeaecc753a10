"""The skills, commands, subagents and scoped rules of a project: listed at start, loaded on use."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import sha256
from pathlib import PurePosixPath

from msgspec import Struct

from evalgit.git.listing import SUBMODULE, SYMLINK, Files
from evalgit.git.snapshot import Snapshot
from evalgit.suite.agent_profiles import PROFILES, Profile
from evalgit.suite.guidance import SKILL_FILE, prefetch_paths

_FRONT_MATTER = r"(?s)---[ \t]*\r?\n(.*?)\n---[ \t]*\r?(?:\n|\Z)"
_DESCRIBED = r"""(?m)^description[ \t]*:[ \t]*(?:[>|][-+]?\s*?\n[ \t]+|["'])?[^\s"'#>|~]"""


class Heading(Struct, frozen=True):
    """What a CLI takes from the top of a file."""

    id: str
    name: str = ""
    brings: tuple[str, ...] = ()  # The skills or subagent that load with it.
    is_scoped: bool = False


class Loadable(Struct, frozen=True):
    kind: str  # skill, command, subagent or rule
    path: str  # The real one.
    names: frozenset[str]  # In lower case.
    heading: Heading


class Loadables:
    """`others` are the further files and links that a CLI meets in these folders at start."""

    def __init__(self, snapshot: Snapshot, profile: Profile, plugins: Iterable[str] = ()) -> None:
        self.items: list[Loadable] = []
        self.others: Files = {}
        self.of_skills: dict[Loadable, set[str]] = {}  # Each one's files, and the links to it.
        self._snapshot = snapshot
        self._profile = profile
        depths = range(snapshot.repo.folder.count("/") + 1)
        homes = ["../" * depth + name for depth in depths for name in profile.folders]
        parts = [
            (posixpath.normpath(f"{plugin}/{name}"), name)
            for plugin in plugins
            for name in profile.plugin_parts
        ]
        prefetch_paths(snapshot, [*homes, *(path for path, _ in parts)])
        for path, name in [*((home, "") for home in homes), *parts]:
            self._take(dict(self._walk(path, name, ())))

    def _walk(self, path: str, seen_as: str, way: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Each file and link, by the path at which the CLI sees it, with its own path."""
        real, passed = self._snapshot.trace(path)
        yield from ((f"{seen_as}\0{link}", link) for link in passed)
        if real is None or real in way:
            return
        for name, entry in self._snapshot.below(real).items():
            inner = f"{seen_as}/{name[len(real) :].lstrip('/')}".strip("/")
            if entry.startswith(SYMLINK):
                yield from self._walk(name, inner, (*way, real))
            else:
                yield inner, name

    def _take(self, found: dict[str, str]) -> None:
        everything = dict(found)
        entries = {path: self._snapshot.below(path)[path] for path in found.values()}
        kinds = {
            seen: kind
            for seen, path in found.items()
            if not entries[path].startswith((SYMLINK, SUBMODULE)) and (kind := self._kind(seen))
        }
        paths = {found[seen] for seen in kinds}
        headings = self._snapshot.derive("headings", Heading, paths, _heading)
        skills: dict[str, set[str]] = {}
        for seen, kind in kinds.items():
            heading = headings[found[seen]]
            if kind == "rule" and not heading.is_scoped:
                continue
            own = seen.split("/")[-2] if kind == "skill" else _stem(seen)
            names = frozenset({own.lower(), heading.name} - {""})
            self.items.append(item := Loadable(kind, found.pop(seen), names, heading))
            if kind == "skill":
                skills[posixpath.dirname(seen)] = self.of_skills.setdefault(item, set())
        for seen, path in everything.items():
            above = PurePosixPath(seen.partition("\0")[0])
            for folder in map(str, (above, *above.parents)):
                skills.get(folder, set()).add(path)
        for seen, path in found.items():
            place, is_link, _ = seen.partition("\0")
            folder = place
            while folder and folder not in skills:
                folder = posixpath.dirname(folder)
            is_listed = (is_link and place == folder) or place.endswith(self._profile.skill_extras)
            if not folder or is_listed:
                self.others[path] = entries[path]

    def _kind(self, seen: str) -> str | None:
        first, name = seen.partition("/")[0], posixpath.basename(seen).lower()
        if first == "skills":
            return "skill" if name == SKILL_FILE.lower() else None
        return self._profile.listed.get(f"{first}/*{posixpath.splitext(name)[1]}")


@lru_cache(maxsize=4)
def loadables(snapshot: Snapshot, agent: str, plugins: tuple[str, ...]) -> Loadables:
    """Shared, since each case may choose other skills from the same folders."""
    return Loadables(snapshot, PROFILES[agent], plugins)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _heading(path: str, content: bytes) -> Heading:
    text = content.decode("utf-8-sig", "replace")
    if path.endswith(".toml"):
        return Heading(_hash("\n".join(re.findall(r"(?m)^description\b.*", text))))
    found = re.match(_FRONT_MATTER, text)
    front, body = (found[1], text[found.end() :]) if found else ("", text)
    is_scoped = bool(re.search(r"(?m)^paths[ \t]*:", front))
    shown = front
    if not re.search(_DESCRIBED, front):  # The opening of the body stands in for it.
        shown += "\0" + re.split(r"\n\s*\n", body.strip(), maxsplit=1)[0]
    name = re.search(r"""(?m)^name[ \t]*:[ \t]*["']?([^"'\r\n#]+)""", front)
    brought = re.findall(r"(?m)^(?:skills|agent)[ \t]*:(.*(?:\n[ \t-].*)*)", front)
    return Heading(
        _hash(f"{content[:3].hex()}{shown}"),  # A byte-order mark can hide the front matter.
        name[1].strip().lower() if name else "",
        tuple(re.findall(r"\w[\w.-]*", " ".join(brought).lower())),
        is_scoped and not re.search(r"""(?m)[\s"'\[,]\*\*/?["'\],\s]|^paths.*\[\]""", front + "\n"),
    )


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
