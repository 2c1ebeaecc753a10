"""Several suites as one answer: a heading for each, one JSON document and one exit code."""

from collections.abc import Callable
from typing import Any, TypeVar

from evalgit.base.errors import BLOCKED, CANNOT_VERIFY, FINE
from evalgit.base.terminal import count, printable, say, some
from evalgit.evidence.digests import code_digest
from evalgit.suite import layout
from evalgit.suite.per_suite import PerSuite, root_name

T = TypeVar("T")


def exit_code(suites: PerSuite[T], is_fine: Callable[[T], bool] = lambda _: True) -> int:
    if suites.errors:
        return CANNOT_VERIFY
    return FINE if all(map(is_fine, suites.values())) else BLOCKED


def show_suites(
    suites: PerSuite[T], show: Callable[[T], None], is_green: Callable[[T], bool] | None = None
) -> None:
    """With `is_green`, the verdict on them all comes last."""
    if suites.alone:
        show(suites.only)
        return
    for folder in suites.folders:
        say(f"== {folder}{layout.EVAL} ==", "bold")
        if folder in suites.errors:
            say(f"Cannot verify: {suites.errors[folder]}", "red")
        else:
            with suites.within(folder):
                show(suites.found[folder])
        say()
    if is_green:
        green = exit_code(suites, is_green) == FINE
        say(overall(suites, is_green), "green" if green else "red")


def overall(suites: PerSuite[T], is_green: Callable[[T], bool]) -> str:
    total = count(len(suites.folders), "suite")
    blocked = [folder for folder, value in suites.found.items() if not is_green(value)]
    parts = [
        f"{what} {len(folders):,} of {total}: {some([each + layout.EVAL for each in folders])}"
        for what, folders in (("Cannot verify", sorted(suites.errors)), ("Blocked by", blocked))
        if folders
    ]
    return ". ".join(parts) or f"Green: {len(suites.folders):,} of {total} passed"


def joined_json(suites: PerSuite[dict[str, Any]]) -> dict[str, Any]:
    """The keys that one suite gives, with its lists joined, and each suite's own in `suites`."""
    if suites.alone:
        return suites.only
    whole: dict[str, Any] = {"verdict": "green"}
    rows: list[dict[str, Any]] = []
    for folder in suites.folders:
        row: dict[str, Any] = {"suite": root_name(folder)}
        if folder in suites.errors:
            row |= {"verdict": "blocked", "error": printable(suites.errors[folder])}
        for key, value in suites.found.get(folder, {}).items():
            if isinstance(value, list):
                whole.setdefault(key, []).extend(_naming(folder, key, each) for each in value)
            else:
                row[key] = value
                whole[key] = whole.get(key) or value
        rows.append(row)
    if any(row["verdict"] != "green" for row in rows):
        whole["verdict"] = "blocked"
    if "code_digest" in whole:
        whole["code_digest"] = code_digest([row.get("code_digest", "") for row in rows])
    if faults := [f"{row['suite']}: {row['error']}" for row in rows if "error" in row]:
        whole["error"] = "\n".join(faults)
    return {**whole, "suites": rows}


def _naming(folder: str, key: str, item: Any) -> Any:
    if isinstance(item, dict):
        return {**item, "suite": root_name(folder)}
    return f"{root_name(folder)}: {item}" if key == "notes" else folder + item
