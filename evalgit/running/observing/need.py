"""Whose reads must be observed, and whose inputs are taken on trust."""

import os
from collections.abc import Iterable

from evalgit.evidence.check_files import spares_own_files
from evalgit.evidence.digests import WHOLE_TREE
from evalgit.git import access
from evalgit.git.repository import Repository
from evalgit.suite.config import Config, Responder
from evalgit.suite.schema import Case
from evalgit.suite.staging import is_sandboxed

PROBES = "probes"
# What these read has no part in the answer.
GRADERS = ("judge", "check", "embedder")
# Looking at a large copy takes longer than a trial, so it gets only a share of the run's time.
REST_PER_SCAN = 10


def is_code(settings: Responder | None) -> bool:
    return bool(settings and (settings.command or settings.python))


def may_read_more(repo: Repository, config: Config, case: Case) -> dict[str, Responder]:
    """By role, the code of a case that could read a file which its digest does not hold."""
    subject = config.subject_of(case) if case.prompts else None
    has_sandbox = is_sandboxed(subject, case)
    found = {}
    if subject and is_code(subject) and not has_sandbox:
        inputs = subject.inputs if case.inputs is None else case.inputs
        if repo.folder or inputs not in (None, WHOLE_TREE) or spares_own_files(subject, case):
            found[config.subject_role(case)] = subject
    elif case.probe.command and (repo.folder or case.affected_by) and not has_sandbox:
        found[PROBES] = Responder(observe=case.probe.observe)
    judge = config.judge if is_code(config.judge) and case.is_judged else None
    if judge and (repo.folder or judge.inputs != WHOLE_TREE):
        found["judge"] = judge
    if case.check:
        found["check"] = Responder()
    if case.similar and config.embedder and is_code(config.embedder):
        found["embedder"] = config.embedder
    return found


def folder_for_copies(repo: Repository) -> str | None:
    """A temporary folder outside the checkout, if its file system records reads."""
    for name in (os.environ.get("TMPDIR") or "/tmp", "/tmp"):
        folder = os.path.realpath(name)
        if not f"{folder}/".startswith(f"{repo.top}/") and os.access(folder, os.W_OK):
            return folder if access.records_reads(folder) else None
    return None


def on_trust(repo: Repository, config: Config, cases: Iterable[Case]) -> list[str]:
    """A sentence for each role whose reads are not observed, though they could matter."""
    roles: dict[str, Responder] = {}
    servers: dict[str, None] = {}
    for case in cases:
        if case.prompts and (subject := config.subject_of(case)) and subject.http:
            servers[config.subject_role(case)] = None
        if config.judge and config.judge.http and case.is_judged:
            servers["judge"] = None
        for role, settings in may_read_more(repo, config, case).items():
            if role not in roles or settings.observe is False:  # Each probe has its own.
                roles[role] = settings
    can_observe = not roles or folder_for_copies(repo)
    blind = "the temporary folder records no access times. Set TMPDIR to one that does"
    return [
        f"The inputs of {role if role == PROBES else f'`{role}`'} are taken on trust, so an edit "
        "to another file makes nothing stale: "
        + (
            f"{'some have' if role == PROBES else 'it has'} `observe: false`."
            if settings.observe is False
            else f"{blind}."
        )
        for role, settings in roles.items()
        if settings.observe is False or not can_observe
    ] + [
        f"The inputs of `{role}` are taken on trust: evalgit cannot see whether its server runs "
        "the files that you have now, so restart or deploy it after an edit."
        for role in servers
    ]
