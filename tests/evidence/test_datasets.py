"""A dataset is one case in the verdict, and many in the evidence."""

import pytest

DATA = "Eval/data/words.csv"
CASES = "Eval/golden_set.yaml"
# It is bound to the whole tree. It echoes, errs on "boom", and logs each call outside the tree.
BOT = """\
import os
def answer(prompt):
    with open(os.path.expanduser("~/calls"), "a") as log:
        log.write(prompt + "\\n")
    assert "boom" not in prompt
    return prompt
"""


def good(number, start=0):
    return [f"word{n},word{n}" for n in range(start, start + number)]


def write_rows(project, rows):
    project.write(DATA, "\n".join(["text,label", *rows, ""]))


def verdict(project):
    return project.evalgit("status", "--json").json["cases"][0]


@pytest.fixture
def words(project):
    project.write("bot.py", BOT)
    project.write(".gitignore", "__pycache__/\n")
    project.write("Eval/config.yaml", "subject: {python: 'bot:answer'}\njobs: 1\n")
    project.write(
        CASES,
        f"""\
        - id: words
          dataset: {DATA}
          prompt: Say {{{{text}}}}
          expected_response_contains: "{{{{label}}}}"
          min_pass_rate: 0.8
        - id: plain
          prompt: Say hello
          expected_response_contains: hello
        """,
    )
    write_rows(project, [*good(4), "cat,dog"])
    project.commit()
    return project


def test_it_passes_at_its_rate_and_an_edit_costs_one_row(words):
    words.record()
    assert words.evalgit("gate", "--json").json["cases"][0]["rows"] == {"passed": 4, "total": 5}
    write_rows(words, ["cat,dog", *reversed(good(4))])
    assert words.states() == {"words": "passed", "plain": "passed"}
    write_rows(words, ["cat,dog", *good(4, start=1)])
    assert words.states() == {"words": "stale", "plain": "passed"}
    words.evalgit("run")
    assert words.machine.calls()[6:] == ["Say word4"]


def test_an_error_is_a_miss_that_stays_in_the_total(words):
    write_rows(words, [*good(4), "boom,boom"])
    words.evalgit("run")
    assert verdict(words)["rows"] == {"passed": 4, "total": 5}
    write_rows(words, [*good(4), "boom,boom", "cat,dog"])
    words.evalgit("run", code=1)
    assert verdict(words)["state"] == "error"


def test_a_missing_or_misplaced_file_blocks(words):
    words.record()
    (words.root / DATA).rename(words.root / "words.csv")
    assert "no file that git would commit" in verdict(words)["reason"]
    words.replace(CASES, DATA, "words.csv")
    assert "under Eval/" in words.evalgit("validate", code=1).text
