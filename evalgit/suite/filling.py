"""Putting the cells of a row where a case says `{{column}}`. A cell is never read again."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from evalgit.base.terminal import excerpt, suggestion
from evalgit.suite.check_kinds import FIELDS
from evalgit.suite.privacy import texts
from evalgit.suite.roles import CASE_ROLES
from evalgit.suite.schema import Case
from evalgit.suite.stamps import canonical

_PLACEHOLDER = re.compile(r"\{\{ *(\w[\w .-]{0,200}?) *\}\}")
# A cell is data, so it chooses no file and is no part of a command.
_FIXED = {path for path, field in FIELDS.items() if field.inputs} | {
    *("workspace", "setup", "path", "mcp_config", "dependencies"),
    *("skills", "plugins", "allowed_tools", "check"),
}
_REGEXES = ("expected_response_matches", "grep", "matches")
_STRUCTURED = {"expected_json", "args", "vars"}


class Unfit(Exception):
    def __init__(self, message: str, gate: str = "schema") -> None:
        super().__init__(message)
        self.gate = gate


@lru_cache(1000)
def column_name(text: str) -> str:
    """Names ignore letter case, and spaces, hyphens and underscores are alike."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


class Template:
    def __init__(self, case: Case) -> None:
        self.id, self.kinds = case.id, case.kinds
        self._fields = msgspec.to_builtins(msgspec.structs.replace(case, dataset=None, rows=None))
        uses = list(self._uses())
        self._misplaced = [(path, name) for path, name in uses if _is_fixed(path)]
        uses = [use for use in uses if use not in self._misplaced]
        self._open = {path.partition(".")[0] for path, _ in uses}
        self.columns = {name for _, name in uses}
        asked = [name for path, name in uses if _is_asked(path) or not case.prompts]
        self._asked = sorted(set(asked))
        self._checked = {name: path for path, name in uses if _is_check(path)}

    def require_usable(self) -> None:
        if not self._asked:
            raise Unfit("every row would ask the same; put `{{column}}` in the prompt")

    def filled(self, row: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
        """What tells the row from the others, and the fields of its case."""
        cells = {column_name(name): "" if cell is None else cell for name, cell in row.items()}
        if len(cells) < len(row):
            raise Unfit("two columns have the same name; rename one")
        for name in sorted(self.columns - cells.keys()):
            raise Unfit(f"there is no column `{name}`.{suggestion(name, cells)}".rstrip("."))
        for path, name in self._misplaced:
            if name in cells:
                raise Unfit(f"`{path}` takes no cell; a `check` gets the row as `vars`")
        for name, path in self._checked.items():
            if _is_blank(cells[name]):
                raise Unfit(f"`{name}` is empty, so `{path}` would lose its teeth", "teeth")
        fields = self._fields | {k: _fill(self._fields[k], (k,), cells) for k in self._open}
        if "check" in fields:  # Nothing else reads the other columns, so they are in no digest.
            fields["vars"] = fields.get("vars", {}) | {k: cells[column_name(k)] for k in row}
        return [_flat(cells[name]) for name in self._asked], fields

    def _uses(self) -> Iterator[tuple[str, str]]:
        for key, value in self._fields.items():
            if CASE_ROLES.get(key) not in ("label", "lifecycle", "binding"):
                for path, text in texts(value, key):
                    yield from ((path, column_name(name)) for name in _PLACEHOLDER.findall(text))


def _is_fixed(path: str) -> bool:
    return path in _FIXED or path.partition(".")[0] in _FIXED


def _is_asked(path: str) -> bool:
    return path == "verification.query" or CASE_ROLES.get(path.partition(".")[0]) == "asked"


def _is_check(path: str) -> bool:
    return not _is_asked(path) and path.partition(".")[0] != "vars"


def _is_blank(cell: Any) -> bool:
    return not (cell.strip() if isinstance(cell, str) else cell)


def _flat(cell: Any) -> str:
    return " ".join(cell.split()) if isinstance(cell, str) else canonical(cell).decode()


def _fill(value: Any, path: tuple[str, ...], cells: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {
            _in_text(key, str, cells): item
            if ".".join((*path, key)) in _FIXED
            else _fill(item, (*path, key), cells)
            for key, item in value.items()
        }
    if isinstance(value, list):
        items = []
        for item in value:
            cell = _whole_cell(item, cells)
            items += cell if isinstance(cell, list) else [_fill(item, path, cells)]
        return items
    if not isinstance(value, str):
        return value
    cell = _whole_cell(value, cells)
    if cell is not None and (isinstance(cell, str) or not _STRUCTURED.isdisjoint(path)):
        return cell
    if path == ("expected_json",):  # JSON as text.
        return _in_text(value, lambda text: canonical(text).decode()[1:-1], cells)
    is_regex = path[-1] in _REGEXES or (path[0], path[-1]) == ("expected_json_schema", "pattern")
    return _in_text(value, re.escape if is_regex else str, cells)


def _whole_cell(value: Any, cells: dict[str, Any]) -> Any:
    found = _PLACEHOLDER.fullmatch(value) if isinstance(value, str) else None
    return cells[column_name(found[1])] if found else None


def _in_text(text: str, escape: Callable[[str], str], cells: dict[str, Any]) -> str:
    def cell(found: re.Match[str]) -> str:
        value = cells[column_name(found[1])]
        if not isinstance(value, str):
            raise Unfit(f"`{found[1]}` holds a list or mapping, but `{excerpt(text)}` needs text")
        return escape(value)

    return _PLACEHOLDER.sub(cell, text)
