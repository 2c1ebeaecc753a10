"""The dashboard as a whole: which tabs it has, in which order."""

import os
import time

from evalgit.evidence.assessment import Assessment
from evalgit.evidence.local_notes import for_publication
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.history.audit import audit_of
from evalgit.history.dashboard.boards import boards_tab
from evalgit.history.dashboard.destination import default_path, save
from evalgit.history.dashboard.page import Tab, render
from evalgit.history.dashboard.tabs import GUIDE, standard_tabs
from evalgit.history.runs import look_ahead
from evalgit.sessions import quality
from evalgit.sessions.scores import load_scores

_MOST_AUDIT_ROWS = 100


def write_dashboard(repo: Repository, out: str | None, *, private: bool) -> tuple[str, bool]:
    """Gives the page's path, and whether git would take the file."""
    look_ahead(repo)
    assessment = Assessment(Snapshot.of_worktree(repo), private=private)
    assessment.suite.require_cases()
    path = os.path.abspath(out) if out else default_path(repo, private=private)
    with for_publication(not private):
        page = _page(assessment, private)
    return path, save(repo, path, page, private=private)


def _page(assessment: Assessment, private: bool) -> bytes:
    repo = assessment.snapshot.repo
    head = repo.resolve("HEAD")
    now = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    health = {"audit": audit_of(assessment.admission), "most": _MOST_AUDIT_ROWS}
    scores = load_scores(repo)
    corrections = quality.corrections([score.session for score in scores], time.time())
    tabs = standard_tabs(assessment, corrections)
    if assessment.boards:
        tabs.append(boards_tab(assessment, private=private))
    sessions = quality.session_quality(assessment.suite, scores, time.time(), private=private)
    tabs += [
        Tab("Context Health", "context_health.html", health),
        Tab("Session Quality", "session_quality.html", sessions),
        Tab("Governance", "governance.html", quality.governance(repo, scores, private=private)),
    ]
    return render(
        [*tabs, GUIDE],
        project=os.path.basename(repo.main_root),
        subtitle=f"Working tree{f' on {head[:8]}' if head else ''} · {now}",
        private=private,
    )
