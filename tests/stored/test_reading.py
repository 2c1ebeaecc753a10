"""What an earlier release stored reads whole, and stands as it did, with no call."""

import json

import msgspec
import pytest

from evalgit.curation.tiers import was_discarded
from evalgit.evidence.reports import check_seal, parse_report
from evalgit.git.repository import Repository
from evalgit.sessions.proposals import load_decisions
from evalgit.sessions.scores import load_scores
from evalgit.suite import layout
from tests.stored import HERE, STATES, releases, stored_files
from tests.support.judges import judged_prompts

# For people only: no reader takes them from a report.
SUMMARIES = {"evalgit", "models", "usage", "overall_score", "dimensions", "bvt", "redline"}
NOT_READ = SUMMARIES | {"crc32"}


@pytest.fixture(params=releases())
def release(request):
    return request.param


@pytest.fixture
def old(project, release):
    for path, content in stored_files(release).items():
        project.write(path, content)
    project.commit("Restore")
    yield project
    assert project.machine.calls() == judged_prompts(project) == []


def stored_json(release, folders, ending=".json"):
    files = stored_files(release)
    found = [path for path in files if path.startswith(folders) and path.endswith(ending)]
    assert found
    return {path: json.loads(files[path]) for path in sorted(found)}


def assert_kept(stored, read):
    """Every stored value was read; a later release may add fields."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_kept(value, read[key])
    elif isinstance(stored, list):
        for pair in zip(stored, read, strict=True):
            assert_kept(*pair)
    else:
        assert stored == read


def as_json(record):
    return json.loads(msgspec.json.encode(record))


def test_the_first_format_is_still_here():
    assert "format-1" in releases()


def test_every_case_stands_as_it_did_and_nothing_is_rewritten(old, release):
    expected = json.loads((HERE / release / STATES).read_text())
    gate = old.evalgit("gate", "--json")
    assert gate.states == expected["gate"]
    if release == releases()[-1] != "format-1":  # Each digest scheme has its own.
        assert gate.json["code_digest"] == expected["code_digest"]
    assert old.states() == expected["status"]
    assert old.evalgit("log", "--json").json["commits"][0]["states"] == expected["gate"]
    old.evalgit("validate", "--stamp")
    assert old.evalgit("run", "--json").states == expected["status"]
    old.evalgit("board", "run", "diner")
    files = stored_files(release)
    assert {path: (old.root / path).read_bytes() for path in files} == files
    assert old.git("status", "--porcelain").out == ""


def test_reports_read_whole(release):
    files = stored_files(release)
    for path, stored in stored_json(release, (layout.HISTORY, layout.PRIVATE_HISTORY)).items():
        report = parse_report(path, files[path])
        check_seal(path, report)
        assert_kept({key: stored[key] for key in stored.keys() - NOT_READ}, as_json(report))


def test_scores_decisions_and_discards_read_whole(old, release):
    repo = Repository(str(old.root))
    scores = stored_json(release, layout.PRIVATE, ".score.json").values()
    assert_kept(sorted(scores, key=lambda each: each["session"]["at"]), as_json(load_scores(repo)))
    decisions = list(stored_json(release, layout.PROPOSALS).values())
    assert_kept(decisions, as_json(load_decisions(repo)))
    listed = old.evalgit("proposals", "--all", "--json").json["proposals"]
    assert [(each["id"], each["state"]) for each in listed] == [
        (each["proposal"], each["outcome"]) for each in decisions
    ]
    assert was_discarded(repo, "dropped") and not was_discarded(repo, "idea")


def test_cases_that_do_not_gate_and_the_history_can_still_be_shown(old):
    assert "The catalogue is gone" in old.evalgit("case", "show", "retired").out
    assert "draft" in old.evalgit("case", "show", "idea").out
    page = old.machine.tmp / "report.html"
    old.evalgit("report", "--out", page)
    assert "The index was being rebuilt" in page.read_text()
    assert "Install with pnpm." in page.read_text()
