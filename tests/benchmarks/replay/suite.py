"""The suite that a repository is assumed to have at each commit."""

import hashlib
import json
import posixpath
import re
from dataclasses import dataclass

from tests.benchmarks.replay.history import LINK

_SOURCE = re.compile(r"(?!\.|(?:.*/)?skills/)[\w./-]+\.(?:py|[cm]?js|tsx?|go|rs|java|rb|sh)", re.A)
_MANIFEST = ".claude-plugin/plugin.json"


@dataclass(frozen=True)
class Case:
    id: str
    sources: tuple[str, ...]
    skill: str | None = None
    folder: str | None = None

    def reads(self, files):
        inside = (path for path in files if self.folder and path.startswith(f"{self.folder}/"))
        return {*self.sources, *inside}

    def text(self, names_skills):
        case = {
            "id": self.id,
            "prompt": " ".join((self.id, self.skill or "-", self.folder or "-", *self.sources)),
            "expected_response_contains": ["Done"],
        }
        if names_skills:
            case["skills"] = [self.skill.rpartition(":")[2]] if self.skill else []
        return json.dumps({"cases": [case]}, indent=1)


def plugins_in(files):
    manifests = (path for path in files if f"/{path}".endswith(f"/{_MANIFEST}"))
    return sorted(posixpath.normpath(path.removesuffix(_MANIFEST)) for path in manifests)


def cases_for(history, files, earlier):
    """Two for each skill and one for each section. A case keeps the source files that it drew."""
    sources = [path for path in files if _SOURCE.fullmatch(path)]

    def case(name, *skill):
        if name in earlier:
            return Case(name, earlier[name].sources, *skill)
        drawn = sorted(sources, key=lambda path: hashlib.sha256(f"{name} {path}".encode()).digest())
        return Case(name, tuple(drawn[:3]), *skill)

    cases = [case(f"rule-{_slug(heading)}") for heading in _sections(history, files)]
    for skill, folder in _skills(history, files).items():
        cases += [case(f"skill-{_slug(skill)}-{number}", skill, folder) for number in (1, 2)]
    return {each.id: each for each in cases}


def _sections(history, files):
    rules = _followed(history, files, "CLAUDE.md" if "CLAUDE.md" in files else "AGENTS.md")
    text = history.text(files[rules][1]) if rules in files else ""
    return re.findall(r"(?m)^##? +(.+)", re.sub(r"(?ms)^```.*?^```", "", text))


def _skills(history, files):
    """The folder of each skill that Claude Code would load, by the name that it is called."""
    homes = {".claude/skills": ""}
    for plugin in plugins_in(files):
        manifest = history.text(files[posixpath.normpath(f"{plugin}/{_MANIFEST}")][1])
        homes[posixpath.normpath(f"{plugin}/skills")] = json.loads(manifest)["name"] + ":"
    found = {}
    for home, prefix in homes.items():
        home = _followed(history, files, home) + "/"
        names = {path[len(home) :].split("/")[0] for path in files if path.startswith(home)}
        for name in sorted(names):
            folder = _followed(history, files, home + name)
            if f"{folder}/SKILL.md" in files and folder not in found.values():
                found[prefix + name] = folder
    return found


def _followed(history, files, path):
    mode, oid = files.get(path, ("", ""))
    if mode != LINK:
        return path
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), history.text(oid)))


def _slug(text):
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:60].rstrip("-")
