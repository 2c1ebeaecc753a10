"""`report`."""

import os
import sys
import time
from pathlib import Path

import click

from evalgit.base.errors import FINE
from evalgit.base.terminal import say, say_json, warn
from evalgit.cli.options import json_option
from evalgit.cli.place import current_suite
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.local_notes import for_publication
from evalgit.git.snapshot import Snapshot

_MOST_AUDIT_ROWS = 100


@click.command()
@click.option("--out", type=click.Path(dir_okay=False), help="Default: Eval/private/report.html.")
@click.option("--private", is_flag=True, help="Include private cases, quotes and critiques.")
@click.option("--open", "in_browser", is_flag=True, help="Open the page in a browser.")
@json_option
def report(out: str | None, private: bool, in_browser: bool, as_json: bool) -> int:
    """Write the dashboard: one HTML file that works offline.

    It shows the working tree and its history, runs nothing, and exits 0 even when blocked.

    \b
    Examples:
      evalgit report --open
      evalgit report --private
    """
    from evalgit.history.dashboard.destination import default_path, save
    from evalgit.history.runs import look_ahead

    repo = current_suite()
    look_ahead(repo)
    assessment = Assessment(Snapshot.of_worktree(repo), private=private)
    assessment.suite.require_cases()
    path = os.path.abspath(out) if out else default_path(repo, private=private)
    with for_publication(not private):
        page = _page(assessment, private)
    if save(repo, path, page, private=private):
        warn(f"git does not ignore {path}. A case whose inputs take it in will go stale.")
    if as_json:
        say_json({"path": path, "private": private})
    else:
        say(f"Wrote {path}")
    if in_browser:
        import webbrowser

        sys.stdout.flush()
        os.dup2(2, 1)  # Browsers talk on stdout, which would spoil the JSON.

        if not webbrowser.open(Path(path).as_uri()):
            warn("No browser could be started; open the file yourself.")
    return FINE


def _page(assessment: Assessment, private: bool) -> bytes:
    from evalgit.cli.audit import audit_of
    from evalgit.history.dashboard.page import Tab, render
    from evalgit.history.dashboard.tabs import GUIDE, standard_tabs
    from evalgit.sessions import quality
    from evalgit.sessions.scores import load_scores

    repo = assessment.snapshot.repo
    head = repo.resolve("HEAD")
    now = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    health = {"audit": audit_of(assessment.admission), "most": _MOST_AUDIT_ROWS}
    scores = load_scores(repo)
    corrections = quality.corrections([score.session for score in scores], time.time())
    tabs = standard_tabs(assessment, corrections)
    if assessment.boards:
        from evalgit.history.dashboard.boards import boards_tab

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
