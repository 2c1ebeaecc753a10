"""All the checks, by area."""

import tempfile

from evalgit.base.diagnosis import Finding, carrying_on
from evalgit.git.cache import Cache
from evalgit.git.repository import Repository
from evalgit.setup.doctor import git, guards, setup
from evalgit.suite.agent_profiles import PROFILES


def examine(repo: Repository) -> dict[str, list[Finding]]:
    areas = {
        "git": git.check(repo),
        **{agent: guards.check(repo, agent) for agent in PROFILES},
        "setup": setup.check(repo),
    }
    with tempfile.TemporaryDirectory() as scratch:
        repo.cache = Cache(scratch)  # So that not even the clone's cache changes.
        results = {area: list(carrying_on("unreadable", found)) for area, found in areas.items()}
        repo.cache.save()  # Or it would make the folder again at exit.
    return results
