"""The entry that tells the framework where to get evalgit."""

import json
from importlib.metadata import distributions
from typing import Any

from evalgit.gate.hooks.framework import GATE, VALIDATE


def entry_for(url: str | None, rev: str | None) -> dict[str, Any]:
    """The config is committed, so by default it names no path of this machine."""
    if url is None:
        url, rev = installed_from()
    if url is not None:
        return {"repo": url, "rev": rev, "hooks": [{"id": VALIDATE}, {"id": GATE}]}
    hooks = [_local(VALIDATE, "pre-commit"), {**_local(GATE, "pre-push"), "verbose": True}]
    return {"repo": "local", "hooks": hooks}


def installed_from() -> tuple[str | None, str | None]:
    """The remote git URL and the commit, as the installer recorded them (PEP 610)."""
    for distribution in distributions(name="evalgit"):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin and not origin["url"].startswith("file:"):
            return origin["url"], origin["vcs_info"]["commit_id"]
    return None, None


def _local(name: str, hook: str) -> dict[str, Any]:
    """A hook that finds the installed evalgit as the shims do."""
    return {
        "id": name,
        "name": name.replace("-", " "),
        "entry": f"""sh -c 'eval "$(git config evalgit.command || echo evalgit) hook {hook}"'""",
        "language": "system",
        "stages": [hook],
        "always_run": True,
        "pass_filenames": False,
    }
