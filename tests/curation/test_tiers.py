import pytest

from evalgit.curation.tiers import was_discarded
from evalgit.git.repository import Repository
from tests.curation.test_adding import add


def test_only_a_person_ratifies(shop):
    add(shop, "hats", "--draft")
    refused = shop.evalgit("case", "ratify", "hats", env={"CLAUDECODE": "1"}, code=2)
    assert "for a person" in refused.err
    shop.evalgit("case", "ratify", "hats", "--watch")
    shown = shop.evalgit("case", "show", "hats", "--json").json
    assert shown["stamped"]
    assert (shown["case"]["tier"], shown["case"]["gating"]) == ("active", "watch")


def test_only_drafts_are_discarded_and_they_are_remembered(shop):
    add(shop, "hats", "--draft", "--public", "--source", "correction:1")
    assert "only a draft" in shop.evalgit("case", "discard", "refund", code=2).err
    shop.evalgit("case", "discard", "hats")
    assert not (shop.root / "Eval/cases/hats.yaml").exists()
    assert was_discarded(Repository(str(shop.root)), "other", "correction:1")
    assert not was_discarded(Repository(str(shop.root)), "other", "correction:2")


@pytest.mark.slow
def test_stable_and_archived_cases_leave_the_evidence_fresh(shop):
    shop.replace("Eval/golden_set.yaml", "[30 days]", "[30 days]\n    trials: 10")
    shop.record()
    assert shop.evalgit("case", "promote-stable").out == "Now stable: refund.\n"
    shop.evalgit("case", "archive", "shipping", "--reason", "no: longer sold")
    assert shop.states() == {"refund": "passed"}


@pytest.mark.slow
def test_a_cached_answer_counts_once(shop):
    shop.replace("Eval/golden_set.yaml", "[30 days]", "[30 days]\n    trials: 5")
    shop.record()
    shop.replace("Eval/golden_set.yaml", "[30 days]", "[30 day]")
    shop.record()
    assert len(shop.machine.calls()) == 6
    assert "No active case" in shop.evalgit("case", "promote-stable").out


def test_a_second_archiving_keeps_the_first_reason(shop):
    for _ in range(2):
        shop.evalgit("case", "archive", "refund", "--reason", "No returns now")
    before = shop.read("Eval/golden_set.yaml")
    said = shop.evalgit("case", "archive", "shipping", "refund", "--reason", "Old", code=2).err
    assert "`refund` is archived already" in said
    assert shop.read("Eval/golden_set.yaml") == before
