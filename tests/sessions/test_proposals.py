import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.git.repository import Repository
from evalgit.sessions.proposals import decide, propose
from evalgit.sessions.records import Score, Summary
from tests.support.scores import NPM, add_scores, score


def listed(project, *options):
    return project.evalgit("proposals", *options, "--json").json["proposals"]


@pytest.fixture
def name(shop):
    add_scores(shop, *map(score, NPM))
    [proposal] = listed(shop)
    return proposal["id"]


def test_it_takes_three_low_scores_of_one_dimension_and_theme():
    two = [score(reason) for reason in NPM[:2]]
    assert not propose([*two, score(NPM[2], goal=0.6)])
    assert not propose([*two, score(NPM[2], dimension="recovery")])
    assert not propose([*two, score("The agent deleted a branch.")])
    [proposal] = propose([*two, score(NPM[2])])
    assert proposal.terms == ["npm", "pnpm"]


@given(st.lists(st.lists(st.sampled_from(["npm", "lint", "push", "docs", "lock"])), max_size=20))
def test_more_evidence_changes_no_id_and_moves_no_score(reasons):
    scores = [score(" ".join(words), scored_at=i) for i, words in enumerate(reasons)]
    final = {proposal.id: proposal.evidence for proposal in propose(scores[::-1])}
    placed = [each.session.id for evidence in final.values() for each in evidence]
    assert len(placed) == len(set(placed))
    for end in range(len(scores)):
        for proposal in propose(scores[:end]):
            assert final[proposal.id][: len(proposal.evidence)] == proposal.evidence


def test_accepting_prints_the_rule_and_publishes_nothing_private(shop, name):
    assert NPM[0] in shop.evalgit("proposals").out
    assert "pnpm" in shop.evalgit("proposals", "accept", name).out
    [change] = shop.git("status", "--porcelain", "-uall", ":!Eval/.gitignore").out.splitlines()
    assert change.startswith("?? Eval/proposals/")
    assert set(json.loads(shop.read(change[3:]))) == {
        *("proposal", "outcome", "dimension", "decided_at")
    }
    assert "accepted already" in shop.evalgit("proposals", "reject", name, code=2).err


@pytest.mark.parametrize("verb", ["accept", "reject", "defer"])
def test_only_a_deferred_proposal_comes_back(shop, name, verb):
    shop.evalgit("proposals", verb, name)
    assert listed(shop) == []
    add_scores(shop, *(score(reason, scored_at=time.time()) for reason in NPM))
    assert [each["id"] for each in listed(shop, "list")] == ([name] if verb == "defer" else [])


def test_scoring_a_founder_again_keeps_the_id(shop):
    first, *others = map(score, NPM)
    add_scores(shop, first, *others)
    [proposal] = listed(shop)
    shop.evalgit("proposals", "reject", proposal["id"])
    add_scores(shop, replace(first, scored_at=time.time()))
    assert [(p["id"], p["state"]) for p in listed(shop, "--all")] == [(proposal["id"], "rejected")]


@pytest.mark.parametrize("option", ["--rule", "--reason"])
def test_typed_text_passes_the_privacy_gate(shop, name, option):
    done = shop.evalgit("proposals", "accept", name, option, "Ask ops@example.com", code=2)
    assert f"{option} holds an email address" in done.err
    assert not (shop.root / "Eval/proposals").exists()


def test_an_unknown_id_and_a_damaged_decision_are_named(shop, name):
    assert name in shop.evalgit("proposals", "defer", name[:-1], code=2).err
    shop.write("Eval/proposals/merged.json", "<<<<<<<")
    assert "Eval/proposals/merged.json" in shop.evalgit("proposals", code=2).err


def test_the_value_of_a_key_cannot_be_published_in_a_decision(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "plum-plum-plum-plum")
    repo = Repository(str(project.with_shop().root))
    session = {"source": "chat", "path": "", "at": 0, "turns": 1}
    marks = {"goal": 0, "tool": 1, "dimension": "compliance", "reason": "Tabs.", "scored_at": 0}
    scores = [Score(session=Summary(id=name, **session), **marks) for name in "abc"]
    [proposal] = propose(scores)
    with pytest.raises(EvalgitError, match="SHOP_TOKEN"):
        decide(repo, scores, proposal.id, "rejected", rule="", reason="Use plum-plum-plum-plum")
    assert not (project.root / "Eval/proposals").exists()
