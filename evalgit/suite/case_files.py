"""Case files, parsed once for each content."""

from collections.abc import Callable
from hashlib import sha256

from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import layout
from evalgit.suite.config import Config
from evalgit.suite.entries import CaseFile
from evalgit.suite.stamps import fingerprint


def public_case_files(snapshot: Snapshot, config: Config) -> dict[str, CaseFile]:
    paths = [path for path in snapshot.below(layout.EVAL) if layout.is_case_file(path)]
    paths.sort(key=lambda path: path != layout.GOLDEN_SET)
    variant = fingerprint(config.privacy)[:16]
    return snapshot.derive(
        "cases", CaseFile, paths, lambda path, content: _parse(path, content, config), variant
    )


def private_case_file(repo: Repository, content: bytes, config: Config) -> CaseFile:
    return cached_private(repo, content, lambda: _parse(layout.PRIVATE_SET, content, config))


def cached_private(repo: Repository, content: bytes, parse: Callable[[], CaseFile]) -> CaseFile:
    key = sha256(content).hexdigest()
    return repo.cache.lookup("private-cases", CaseFile, [key], lambda _: [(key, parse())])[key]


def _parse(path: str, content: bytes, config: Config) -> CaseFile:
    from evalgit.suite.parsing import parse_case_file

    return parse_case_file(path, content, config.privacy)
