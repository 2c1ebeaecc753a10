"""No command writes the id of a private case into a public one, or ratifies one that has it."""

import pytest

from tests.curation.test_adding import PRIVATE

CASE = "id: new\nprompt: Hi\nexpected_response_contains: [yak]\n"


@pytest.fixture
def secretive(shop):
    shop.write(
        PRIVATE,
        "- {id: acme-v1.2, prompt: One, expected_response_contains: [elk]}\n"
        "- {id: jacket, prompt: Two, expected_response_contains: [elk]}\n",
    )
    return shop


@pytest.mark.parametrize("more", ["# As jacket\n", "notes: See jacket.\n", "title: As acme-v1.2\n"])
def test_add_and_ratify(secretive, more):
    added = secretive.evalgit("case", "add", "--public", "--draft", stdin=more + CASE, code=1)
    assert "names the private case" in added.out
    assert not (secretive.root / "Eval/cases").exists()
    secretive.write("Eval/cases/new.yaml", more + CASE + "tier: draft\n")
    assert "names the private case" in secretive.evalgit("case", "ratify", "new", code=2).err
    secretive.evalgit("case", "archive", "new", "--reason", "Old")


def test_a_plain_word_a_longer_id_and_a_private_case_are_let_through(secretive):
    secretive.evalgit("case", "add", "--public", stdin=CASE.replace("Hi", "A jacket, acme-v1.23"))
    secretive.evalgit("case", "add", stdin=CASE.replace("new", "own") + "notes: As acme-v1.2\n")


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_import(secretive, options):
    secretive.write("new.csv", "prompt,expected_response_contains\nIs acme-v1.2 late?,no\n")
    done = secretive.evalgit("case", "import", "new.csv", "--public", *options, code=None)
    assert "names the private case" in done.text
    assert not (secretive.root / "Eval/cases").exists()


def test_the_reason_for_archiving(secretive):
    reason = ("--reason", "Replaced by jacket")
    assert "private case" in secretive.evalgit("case", "archive", "refund", *reason, code=2).err
    secretive.evalgit("case", "archive", "acme-v1.2", *reason)
