"""A sandbox's own copy of ignored folders, such as .venv, with each path in them leading to it."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from evalgit.base.errors import TrialError
from evalgit.git import access
from evalgit.git.mirror import Contents, Made
from evalgit.git.repository import Repository

# Launchers and editable installs, in which installers write absolute paths.
_HOLDS_PATHS = re.compile(
    r"(/\.?bin/[^/]+|\.pth|\.egg-link|/direct_url\.json|-packages/_+editable[^/]*\.py)$"
)
_INTERPRETER = re.compile(r"/bin/(python|pypy|graalpy)[\d.t]*$")
_LARGEST_SCRIPT = 1 << 20


class Dependencies:
    """Nothing leads back to the originals, so nothing that a trial does can change them."""

    def __init__(
        self,
        suite: Repository,
        names: Collection[str],
        taken: Collection[str],
        withheld: Callable[[str], bool],
    ) -> None:
        """`taken` are the files and links that the sandbox has anyway, by path from its top."""
        self.paths = [suite.to_top(name) for name in names]
        self._checkout = os.path.realpath(suite.top)
        self._taken, self._withheld = taken, withheld
        self._taken_folders = access.folders_of(taken) if self.paths else set()
        self._files: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._folders: set[str] = set()
        self._scripts: dict[str, tuple[bytes, int]] = {}
        # Where each original lies, with its path in a sandbox.
        self._places = {self._checkout: ""}
        for name, path in zip(names, self.paths, strict=True):
            if os.path.isabs(name) or not {"", ".", "..", ".git"}.isdisjoint(path.split("/")):
                raise TrialError.plain(
                    f"`dependencies` names `{name}`; give a folder inside the repository, "
                    "by its path from the suite's root"
                )
            if not os.path.exists(location := f"{self._checkout}/{path}"):
                raise TrialError.plain(
                    f"`dependencies` names `{name}`, which this checkout lacks. "
                    "Install the project's packages first"
                )
            self._places[os.path.realpath(location)] = path
        roots = sorted(map(os.fsencode, self._places), key=len, reverse=True)
        self._original_path = re.compile(rb"(%b)(?![\w.-])" % b"|".join(map(re.escape, roots)))
        for path in self.paths:
            if not any(str(folder) in taken for folder in Path(path).parents):
                self._add(path, os.path.realpath(f"{self._checkout}/{path}"), ())

    def contents(self, top: str) -> Contents:
        def moved(found: re.Match[bytes]) -> bytes:
            return os.fsencode(f"{top}/{self._places[os.fsdecode(found[1])]}".rstrip("/"))

        made = {
            path: Made.of(self._original_path.sub(moved, text), mode)
            for path, (text, mode) in self._scripts.items()
        }
        return Contents(self._files, self._links, self._folders, made)

    def programs(self, top: str) -> list[str]:
        """The folders that belong on PATH."""
        folders = (
            f"{path}/bin" if f"{path}/pyvenv.cfg" in self._files else f"{path}/.bin"
            for path in self.paths
        )
        return [f"{top}/{folder}" for folder in folders if folder in self._folders]

    def environment(self, top: str, given: Mapping[str, str]) -> dict[str, str]:
        """As if the copy were activated, and the original never had been."""
        if not self.paths:
            return dict(given)
        # Otherwise uv and pnpm link to the files of a cache, which the originals share.
        added = {"UV_LINK_MODE": "copy"}
        for path in reversed(self.paths):
            if f"{path}/pyvenv.cfg" in self._files:
                added["VIRTUAL_ENV"] = added["UV_PROJECT_ENVIRONMENT"] = f"{top}/{path}"
            if f"{path}/.pnpm" in self._folders:
                added["npm_config_package_import_method"] = "copy"
        rest = [
            folder
            for folder in given.get("PATH", os.defpath).split(os.pathsep)
            if not self._is_dependency(self._place_of(os.path.realpath(folder)))
        ]
        return {**given, **added, "PATH": os.pathsep.join([*self.programs(top), *rest])}

    def _add(self, path: str, location: str, above: tuple[str, ...]) -> None:
        if path in self._taken or self._withheld(path) or location.endswith("/.git"):
            return
        if os.path.isdir(location):
            self._folders.add(path)
            for entry in list(os.scandir(location)):
                add = self._add_link if entry.is_symlink() else self._add
                add(f"{path}/{entry.name}", entry.path, (*above, location))
        elif os.path.isfile(location) and path not in self._taken_folders:
            text = _script(location) if _HOLDS_PATHS.search(path) else b""
            if self._original_path.search(text):
                self._scripts[path] = text, os.stat(location).st_mode & 0o777
            else:
                self._files[path] = location

    def _add_link(self, path: str, location: str, above: tuple[str, ...]) -> None:
        if path in self._taken or path in self._taken_folders:
            return
        real = os.path.realpath(location)
        if _INTERPRETER.search(path):  # It finds its library by where it really lies.
            target = os.readlink(location)
            self._links[path] = target if os.path.isabs(target) or "/" not in target else real
        elif (place := self._place_of(real)) is not None:
            self._links[path] = os.path.relpath(f"/{place}", os.path.dirname(f"/{path}"))
        elif not any(Path(folder).is_relative_to(real) for folder in above):  # That never ends.
            self._add(path, real, above)

    def _place_of(self, real: str) -> str | None:
        for root in sorted(self._places, key=len, reverse=True):
            if f"{real}/".startswith(f"{root}/"):
                return (self._places[root] + real[len(root) :]).lstrip("/")
        return None

    def _is_dependency(self, place: str | None) -> bool:
        return any(f"{place or ''}/".startswith(f"{path}/") for path in self.paths)


def _script(location: str) -> bytes:
    """Nothing for a compiled program, in which a path cannot change its length."""
    text = Path(location).read_bytes() if os.path.getsize(location) < _LARGEST_SCRIPT else b""
    return b"" if b"\0" in text else text
