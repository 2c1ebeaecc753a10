"""Adding cases: through admission, under the lock, and private unless asked otherwise."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal

import msgspec
from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.base.files import locked, write_atomically
from evalgit.base.limits import read_limited
from evalgit.curation.listing import whole_suite
from evalgit.curation.mentions import Mentions
from evalgit.git.repository import Repository
from evalgit.suite import layout
from evalgit.suite.admission import Admission
from evalgit.suite.case_files import cached_private
from evalgit.suite.editing import append_entries, append_to_loaded
from evalgit.suite.entries import Entry, Problem
from evalgit.suite.fields import JSON_FIELDS
from evalgit.suite.loading import Suite, location
from evalgit.suite.parsing import entry_of, parse_case_file
from evalgit.suite.privacy import find_private
from evalgit.suite.private import ensure_ignored, protect_private
from evalgit.suite.schema import Case
from evalgit.suite.stamps import STAMP_KEY
from evalgit.yamlio.editor import Commented, new_file
from evalgit.yamlio.typing_rules import Mistyped, build
from evalgit.yamlio.writing import as_text

BARS_A_DRAFT = ("schema", "privacy")
_PATHS_AT_ONCE = 500


class Added(Struct, frozen=True):
    """What became of one case. A draft can be added with `problems`; it then has no stamp."""

    id: str
    outcome: Literal["added", "id taken", "same case", "refused"]
    problems: tuple[Problem, ...] = ()
    path: str = ""  # Where it is now, or where the case in its way is.
    same_as: str = ""  # The id of a case that asks and checks the same.

    @property
    def added(self) -> bool:
        return self.outcome == "added"

    @property
    def reason(self) -> str:
        if self.outcome == "id taken":
            return f"the id is taken in {self.path}"
        if self.outcome == "same case":
            return f"it asks and checks the same as `{self.same_as}` in {self.path}"
        return describe(self.problems)

    def as_json(self) -> dict[str, object]:
        problems = [{"gate": each.gate, "message": each.message} for each in self.problems]
        return {"id": self.id, "outcome": self.outcome, "file": self.path, "problems": problems}


def describe(problems: Iterable[Problem]) -> str:
    return "; ".join(f"{problem.gate}: {problem.message}" for problem in problems)


def add_cases(
    repo: Repository, cases: list[dict[str, Any]], *, public: bool, comments: Mapping[str, str] = {}
) -> list[Added]:
    """One result for each case, in order. `comments`, by id and without `#`, go above them."""
    with locked(repo.common_dir):
        intake = Intake(repo, None if public else layout.PRIVATE_SET)
        results = [
            intake.take(each, comments.get(each.case.id, "")) if isinstance(each, Entry) else each
            for each in intake.build_all(cases)
        ]
        intake.write()
    return results


class FileNames:
    """A file of its own for each public case, also where names ignore letter case."""

    def __init__(self, repo: Repository) -> None:
        folder = repo.path(layout.CASES)
        self._taken = set(map(str.casefold, os.listdir(folder) if os.path.isdir(folder) else ()))

    def claim(self, case_id: str) -> str:
        stem = re.sub(r"[^\w.-]+", "-", case_id)[:60].strip(".-") or "case"
        name, number = f"{stem}.yaml", 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{stem}-{number}.yaml"
        self._taken.add(name.casefold())
        return layout.CASES + name


class PrivacyGate:
    """What admission does not look at before a case is published."""

    def __init__(self, suite: Suite, but: str = "") -> None:
        repo, self._privacy = suite.snapshot.repo, suite.config.privacy
        self._mentions = Mentions(suite, but)
        self._ignored = cache(lambda name: bool(repo.ask("check-ignore", "--", repo.to_top(name))))

    def problems(self, case: Case, comment: str) -> list[Problem]:
        texts = [comment, *comment.splitlines()] if comment else []
        found = next(filter(None, (find_private(text, self._privacy) for text in texts)), None)
        messages = [f"a comment holds {found}. Remove it"] if found else []
        named = {
            "affected_by": case.affected_by,
            "inputs": case.inputs,
            "verification.corpus": case.probe.corpus,
            "verification.file": [case.probe.file or ""],
        }
        for field, names in named.items():
            messages += [
                f"`{field}` names `{name}`, which git ignores"
                for name in names or ()
                if name and "\0" not in name and self._ignored(name.strip("/"))
            ]
        problems = [Problem("privacy", message) for message in messages]
        return problems + self._mentions.problems(case, comment)


def require_visible(repo: Repository, paths: list[str]) -> None:
    """A public case in a file that git ignores would never be loaded."""
    paths = list(map(repo.to_top, paths))
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        if ignored := repo.ask("check-ignore", "--", *paths[start : start + _PATHS_AT_ONCE]):
            first = ignored.splitlines()[0]
            raise EvalgitError(f"git ignores {first}, so it cannot hold a public case")


def prepare_private(repo: Repository) -> None:
    protect_private(repo)
    ensure_ignored(repo)
    private = layout.PRIVATE_SET, layout.PRIVATE
    if tracked := repo.ask("ls-files", "--", *map(repo.pathspec, private)):
        raise EvalgitError(
            f"git tracks {tracked.splitlines()[0]}, so nothing in it is private. To stop that: "
            f"git rm -r --cached --ignore-unmatch {' '.join(map(repo.typed, private))}"
        )


class Intake:
    """New cases on their way to `path`, or each to a file of its own. Use it under the lock."""

    def __init__(self, repo: Repository, path: str | None) -> None:
        suite = whole_suite(repo)
        self._repo, self._path, self._privacy = repo, path, suite.config.privacy
        self.admission = Admission(suite)
        self._gate = PrivacyGate(suite)
        self._names = FileNames(repo)
        self._paths = {name: entry.path for name, entry in suite.entries.items()}
        self._files: dict[str, list[Commented]] = {}

    def build_all(self, cases: Iterable[dict[str, Any]]) -> list[Entry | Added]:
        """An entry for each, or else its refusal."""
        built = [self.build(fields) for fields in cases]
        self.admission.prefetch(each for each in built if isinstance(each, Entry))
        return built

    def problems(self, entry: Entry, comment: str = "") -> list[Problem]:
        problems = self.admission.problems(entry)
        return problems if entry.private else problems + self._gate.problems(entry.case, comment)

    def take(self, entry: Entry, comment: str = "") -> Added:
        """Nothing is saved until `write`."""
        case = entry.case
        twin = self.admission.original(entry)
        same_as = twin.case.id if twin else ""
        if case.id in self._paths:
            return Added(case.id, "id taken", path=self._paths[case.id], same_as=same_as)
        if twin:
            return Added(case.id, "same case", path=self._paths[same_as], same_as=same_as)
        problems = self.problems(entry, comment)
        if any(case.tier != "draft" or each.gate in BARS_A_DRAFT for each in problems):
            return Added(case.id, "refused", tuple(problems))
        fields = msgspec.to_builtins(case) | ({} if problems else {STAMP_KEY: entry.stamp})
        path = self._paths[case.id] = self._path or self._names.claim(case.id)
        self._files.setdefault(path, []).append((fields, comment))
        self.admission.remember(entry)
        return Added(case.id, "added", tuple(problems), path)

    def write(self) -> None:
        if self._path != layout.PRIVATE_SET:
            require_visible(self._repo, list(self._files))
        elif self._files:
            prepare_private(self._repo)
        contents = {path: self._content(path, new) for path, new in self._files.items()}
        for path, content in contents.items():
            mode = 0o600 if layout.is_private(path) else None
            write_atomically(location(self._repo, path), content, mode=mode)

    def _content(self, path: str, new: list[Commented]) -> bytes:
        if self._path is None:
            return new_file(path, *new[0])
        file = location(self._repo, path)
        content = read_limited(file) if os.path.exists(file) else b""
        loaded = self.admission.suite.files.get(path)
        quick = append_to_loaded(path, content, loaded, new, self._privacy) if loaded else None
        if quick is None:
            return append_entries(path, content, new)
        longer, cases = quick
        if path == layout.PRIVATE_SET and self._is_as_loaded(content):
            cached_private(self._repo, longer, lambda: cases)  # The next command parses nothing.
        return longer

    def _is_as_loaded(self, private: bytes) -> bool:
        """An editor takes no lock, and may have saved the file since."""
        now = cached_private(
            self._repo, private, lambda: parse_case_file(layout.PRIVATE_SET, private, self._privacy)
        )
        return now is self.admission.suite.files[layout.PRIVATE_SET]

    def build(self, fields: dict[str, Any]) -> Entry | Added:
        try:
            typed = {key: msgspec.to_builtins(fields[key]) for key in JSON_FIELDS if key in fields}
            case = build(as_text({**fields, STAMP_KEY: None}) | typed, Case)
            return entry_of(case, self._path or layout.CASES, 1, self._privacy)
        except Mistyped as fault:
            message = fault.describe()
        except UnicodeEncodeError:
            message = "it holds text that is not UTF-8"
        return Added(str(fields.get("id") or ""), "refused", (Problem("schema", message),))
