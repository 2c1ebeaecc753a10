import pytest

from tests.curation.test_adding import PRIVATE

STAYS = "cases:\n  - id: stays\n    prompt: Hush\n    expected_response_contains: &w [x]\n"
MOVES = "  # above\n  - id: moves\n    prompt: Hi # beside\n    expected_response_contains: [y]\n"


@pytest.mark.parametrize("keywords", ["[y]", "*w"])
def test_comments_move_too_and_an_interrupted_move_is_finished(shop, keywords):
    for _ in range(2):  # The second round starts as a kill between the two writes leaves it.
        shop.write(PRIVATE, STAYS + MOVES.replace("[y]", keywords))
        shop.evalgit("case", "list")
        shop.evalgit("case", "promote", "moves")
        assert shop.read(PRIVATE) == STAYS
        [public] = (shop.root / "Eval/cases").iterdir()
        assert "# above" in public.read_text()
        assert "# beside" in public.read_text()


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("beside", "ask a@b.example", "a comment holds an email"),
        ("Hi", "See /home/someone/x", "`prompt` holds a home-folder"),
        ("[y]", "[y]\n    affected_by: notes.txt", "`affected_by` names `notes.txt`"),
    ],
)
def test_the_gate_names_the_field(shop, old, new, named):
    shop.write(".gitignore", "notes.txt\n")
    shop.write(PRIVATE, before := STAYS + MOVES.replace(old, new))
    assert named in shop.evalgit("case", "promote", "moves", code=2).err
    assert shop.read(PRIVATE) == before
    assert not (shop.root / "Eval/cases").exists()


def test_a_comment_that_names_another_private_case_is_not_published(machine):
    project = machine.project("mentions")
    project.write("Eval/config.yaml", "subject:\n  command: cat\n")
    project.write(
        "Eval/golden_set.private.yaml",
        "cases:\n- id: hush\n  prompt: A?\n  expected_response_contains: [yak]\n"
        "# hush is for Acme\n- id: two\n  prompt: B?\n  expected_response_contains: [elk]\n",
    )
    assert "private case `hush`" in project.evalgit("case", "promote", "two", code=2).text
    assert not (project.root / "Eval/cases").exists()
    project.replace("Eval/golden_set.private.yaml", "hush is for Acme", "two is not hushed")
    project.evalgit("case", "promote", "two")
