"""The files that shape an agent's behaviour."""

import posixpath
import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from evalgit.git.snapshot import Snapshot
from evalgit.suite.agent_profiles import FOLDERS, PROFILES, RULES_FOLDERS
from evalgit.suite.guidance import SKILL_FILE, project_files, rules_and_imports, skill_files

_OF_AGENTS = [*RULES_FOLDERS, *(name for each in PROFILES.values() for name in each.prompt_folders)]
_SKILL_FOLDER = re.compile(
    rf"(?:.*/)?(?:{'|'.join(map(re.escape, FOLDERS))})/skills(?=/|\Z)", re.DOTALL
)
_PROMPT_FOLDER = re.compile(
    rf"(?:.*?/)??(?:prompts?(?=/)|prompts|{'|'.join(map(re.escape, _OF_AGENTS))}"
    r"|\.cursor/rules|\.github/instructions)(?=/|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_PROMPT_FILE = re.compile(
    r"(?:.*[._-])?prompts?\.(?:md|txt|ya?ml|json|toml|j2|jinja2?)|.+\.prompty?"
    r"|(?:prompts|system[_-]?prompts?)\.(?:py|ts|js)|copilot-instructions\.md|\.cursorrules",
    re.IGNORECASE,
)
# Past this many skills side by side, their folder stands for them all.
_MOST_NEIGHBOURS = 5


@dataclass(frozen=True)
class Found:
    """Paths from the repository's root, shallowest first. A folder ends in a slash."""

    rules: list[str]
    imports: list[str]
    skills: list[str]
    prompts: list[str]

    @property
    def groups(self) -> dict[str, list[str]]:
        """What was found, under a label for people. No group is empty."""
        return {label: paths for label, paths in vars(self).items() if paths}

    @property
    def paths(self) -> list[str]:
        return [path for paths in self.groups.values() for path in paths]


def discover(snapshot: Snapshot) -> Found:
    files = project_files(snapshot)
    rules, imports = rules_and_imports(snapshot, files)
    skills = _skills(files)
    prompts = set(filter(None, map(_prompt_home, files)))
    folders = {path for path in skills | prompts if path.endswith("/")}
    return Found(
        rules=_outside(rules, ()),
        imports=_outside(imports - rules, ()),
        skills=_outside(skills, folders),
        prompts=_outside(prompts - imports - skills, folders),
    )


def plugins_of(snapshot: Snapshot) -> dict[str, list[str]]:
    """By CLI, the folders that have its plugin manifest."""
    files = project_files(snapshot)
    manifests = {name: each.plugin_marks[0] for name, each in PROFILES.items() if each.plugin_marks}
    return {
        agent: sorted(
            path.removesuffix(manifest).rstrip("/") or "."
            for path in files
            if f"/{path}".endswith(f"/{manifest}")
        )
        for agent, manifest in manifests.items()
    }


def choose_agent(found: Found, plugins: Mapping[str, list[str]] | None = None) -> str | None:
    """A CLI on PATH, by its name alone.

    First one that the project is a plugin for, then the one whose rules are nearest the root.
    """

    def depth_of_rules(agent: str) -> float:
        own = (path for path in found.rules if posixpath.basename(path) == PROFILES[agent].rules[0])
        return min((path.count("/") for path in own), default=float("inf"))

    def rank(agent: str) -> tuple[bool, float]:
        return not (plugins or {}).get(agent), depth_of_rules(agent)

    return min(filter(shutil.which, PROFILES), key=rank, default=None)


def _skills(files: list[str]) -> set[str]:
    homes = set(map(posixpath.dirname, skill_files(files)))
    neighbours = Counter(map(posixpath.dirname, homes))
    found = {_skill_home(home, neighbours[posixpath.dirname(home)]) for home in homes}
    # An agent's own folder counts even when it holds only links to skills.
    return found | {_home(match) for path in files if (match := _SKILL_FOLDER.match(path))}


def _skill_home(folder: str, neighbours: int) -> str:
    """The folder of skills that holds this one, so that skills added later count too."""
    parts = folder.split("/")
    if "skills" in parts:
        return "/".join(parts[: parts.index("skills") + 1]) + "/"
    if len(parts) > 1 and neighbours > _MOST_NEIGHBOURS:
        return posixpath.dirname(folder) + "/"
    return f"{folder}/" if folder else SKILL_FILE


def _prompt_home(path: str) -> str | None:
    if match := _PROMPT_FOLDER.match(path):
        return _home(match)
    return path if _PROMPT_FILE.fullmatch(posixpath.basename(path)) else None


def _home(match: re.Match[str]) -> str:
    """The matched folder, or the link that stands in its place."""
    return match.string[: match.end() + 1]


def _outside(paths: Collection[str], folders: Collection[str]) -> list[str]:
    def is_inside(path: str) -> bool:
        return any(path[: slash.end()] in folders for slash in re.finditer("/(?!$)", path))

    return sorted((path for path in paths if not is_inside(path)), key=by_depth)


def by_depth(path: str) -> tuple[int, str]:
    return path.rstrip("/").count("/"), path
