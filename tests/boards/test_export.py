import pytest

from evalgit.suite.privacy import find_private, find_unexportable
from tests.support.boards import ALL_GOOD, challenge, make_board

ADDRESS = "someone@example.org"
EXPORT = ("board", "export", "diner")


def test_withheld_text_neither_leaves_nor_is_scanned(project):
    grade = {"label": "fail", "critique": f"Ask {ADDRESS}", "evidence": "Answer to"}
    folder = make_board(project, grades=ALL_GOOD | {"cook-cm-in": grade})
    extra = f'"digest": "d1g3st", "spread": ["{ADDRESS}"], "output": "Answer to cook-per'
    project.replace(f"{folder}/dataset.yaml", '"output": "Answer to cook-per', extra)
    done = project.evalgit(*EXPORT)
    assert done.json["counts"]["pairs_passed"] == 1
    for word in (ADDRESS, "d1g3st", "critique", "evidence"):
        assert word not in done.out
    assert project.evalgit(*EXPORT, "--include-private", code=1).out == ""


def test_include_private_adds_critiques(project):
    make_board(project, grades={"cook-cm-in": "fail"})
    export = project.evalgit(*EXPORT, "--include-private").json
    assert export["includes_private_fields"] and export["cases"][0]["critique"] == "Missed it."


def test_a_secret_in_an_id_is_refused_and_not_repeated(project):
    make_board(project, challenges=[challenge(ADDRESS, "cook", "voice")], answers=True)
    done = project.evalgit(*EXPORT, "--out", "out.json", code=1)
    assert "case 1: `id`" in done.err and ADDRESS not in done.text
    assert not (project.root / "out.json").exists()


def test_out_never_replaces_the_grades(project):
    path = make_board(project, grades=ALL_GOOD) + "/annotations.yaml"
    before = project.read(path)
    project.evalgit(*EXPORT, "--out", path, code=2)
    assert project.read(path) == before


@pytest.mark.parametrize(
    "text",
    [
        "read /shop/billing/api-token first",
        "it is at /prod/db/host",
        "the SSM parameter /shop/host",
        "ssm:/shop/host",
        "arn:aws:ssm:eu-west-1:1:parameter/shop/host",
        "channel 123456789012345678.",
        "on box.tail12.ts.net",
        "Bearer " + "abcde" * 5,
    ],
)
def test_kinds_that_only_an_export_refuses(text):
    assert find_unexportable(text) and not find_private(text)


@pytest.mark.parametrize(
    "text", ["see /var/log/app", "in/out and/or key", "0.30000000000000004", "a risk-free bearer"]
)
def test_ordinary_text_leaves(text):
    assert find_unexportable(text) is None
