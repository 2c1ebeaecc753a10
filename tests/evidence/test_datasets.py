"""A dataset is one case in the verdict, and many in the evidence."""

import json

import pytest
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.evidence.answers import Usage
from evalgit.evidence.reports import (
    Report,
    Result,
    check_seal,
    format_report,
    parse_report,
    sealed_fields,
)
from evalgit.evidence.uses import Use
from evalgit.git.repository import Repository
from evalgit.guard.protected import is_evidence
from evalgit.suite.discovery import withheld_in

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
    project.write("Eval/config.yaml", "subject: {python: 'bot:answer', free: true}\njobs: 1\n")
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


def test_a_run_stops_once_the_rate_is_out_of_reach(words):
    write_rows(words, ["a,x", "b,x", "c,x", *good(7)])
    done = words.evalgit("run", "words", "--max-calls", "100", code=1)
    assert words.machine.calls() == ["Say a", "Say b", "Say c"]
    assert "0 of 10 rows passed (0%; it needs 80%); 7 did not run" in done.text
    assert "Nothing to run" in words.evalgit("run", "words", code=1).text
    words.evalgit("run", "words", "--finish", code=1)
    assert verdict(words)["rows"] == {"passed": 7, "total": 10}


def test_a_passing_set_still_shows_its_failing_rows(words):
    words.evalgit("run", "--commit", "--junit", words.machine.tmp / "junit.xml")
    assert "<failure" not in (words.machine.tmp / "junit.xml").read_text()
    for command in ["status"], ["show", "words"]:
        text = words.evalgit(*command).text
        assert "4 of 5 rows passed (80%; it needs 80%)" in text
        assert '"cat"' in text
    [missed] = words.evalgit("show", "words", "--json").json["rows"]["missed"]
    assert "did not pass" in words.evalgit("run", missed["id"], code=1).text
    assert json.loads(words.reports()[0].read_text())["overall_score"] == 100
    assert "2 passed" in words.evalgit("canary").text


def test_run_commit_takes_the_file_along(words):
    write_rows(words, good(3))
    words.evalgit("run", "--commit")
    assert not words.git("status", "--short").out
    words.evalgit("gate")


@pytest.mark.parametrize(
    ("rows", "rate", "kind"),
    [
        ([*good(3), "cat,dog", "hen,fox"], "0.6", "rate_lowered"),
        ([*good(3), "cat,dog"], "0.8", "check_dropped"),
        ([*good(3), "cat,dog", "fox,fox"], "0.8", "loosened"),
        ([*good(3), "cat,dog", "hen,hen"], "0.8", "loosened"),
        ([*good(8), "cat,dog", "hen,fox"], "0.8", "padded"),
    ],
)
def test_getting_around_a_failure_needs_a_reason(words, rows, rate, kind):
    write_rows(words, [*good(3), "cat,dog", "hen,fox"])
    words.record(code=1)
    base = words.head()
    write_rows(words, rows)
    words.replace(CASES, "rate: 0.8", f"rate: {rate}")
    words.record(code=None)
    weakened = words.evalgit("diff", base, "--json", code=None).json["weakened"]
    assert ("words", kind) in [(each["id"], each["kind"]) for each in weakened if each["blocks"]]


def test_diff_says_which_rows_flipped_and_new_rows_need_no_reason(words):
    words.record()
    base = words.head()
    words.replace("bot.py", "return prompt", "return prompt.replace('cat', 'dog').replace('2', '')")
    write_rows(words, ["cat,dog", *good(6)])
    words.record()
    diff = words.evalgit("diff", base, "--json").json
    [flips] = diff["flipped"]
    assert [*flips["regressed"].values(), *flips["fixed"].values()] == ['"word2"', '"cat"']
    assert diff["weakened"] == []
    assert "4 of 5 → 6 of 7 rows passed" in words.evalgit("diff", base).text


def test_only_a_file_that_a_case_names_stops_being_an_input(words):
    words.write("Eval/data/fixture.csv", "a\n")
    words.record()
    is_withheld = withheld_in(Repository(str(words.root)))
    assert is_withheld(DATA)
    assert not is_withheld("Eval/data/fixture.csv")
    assert is_evidence(DATA, str(words.root))
    assert not is_evidence("Eval/data/fixture.csv", str(words.root))
    words.write("Eval/data/fixture.csv", "b\n")
    assert words.states() == {"words": "stale", "plain": "stale"}


def test_a_private_case_keeps_its_rows_private(words):
    words.write("Eval/private/secret.csv", "text\nann@shop.com\n")
    case = {"id": "mail", "prompt": "{{text}}", "expected_response_contains": "{{text}}"}
    words.cases(case | {"dataset": "Eval/private/secret.csv"}, path="Eval/golden_set.private.yaml")
    words.evalgit("run", "--commit")
    assert words.states()["mail"] == "passed"
    assert "mail" not in words.git("show", "HEAD").out
    assert "stays private" in words.evalgit("case", "promote", "mail", code=None).text
    words.git("clean", "-qxfd")
    words.evalgit("case", "restore")
    assert words.states()["mail"] == "passed"


def test_a_report_holds_a_row_in_under_a_hundred_bytes_and_stays_sealed():
    shared = {"batch": "b" * 16, "evaluator": "keyword_match", "eval_method": "programmatic"}
    results = [
        Result(
            id=f"some-long-name-of-a-dataset@{n:012x}",
            digest=f"{n:024x}",
            trial=f"{n:016x}",
            tested=f"{n:012x}",
            status="passed" if n % 10 else "failed",
            notes="" if n % 10 else "a keyword is missing",
            duration_ms=1234,
            scheme=2,
            inputs=("i" * 16,),
            model="some-model",
            usage=Usage(1200, 34, 0.000123) if n else None,
            used=(Use("a.py", "file", "100644 abc", "read"),) * (n == 7),
            **shared,
        )
        for n in range(1000)
    ]
    results.append(replace(results[1], id="plain", digest="d" * 64))
    content = format_report({"format": 2, **sealed_fields(Report(format=2, cases=results))})
    assert len(content) < 100 * len(results)
    report = parse_report("r.json", content)
    check_seal("r.json", report)
    assert set(report.cases) == set(results)
    with pytest.raises(EvalgitError, match="were edited"):
        check_seal("r.json", parse_report("r.json", content.replace(b'"failed"', b'"passed"')))
    with pytest.raises(EvalgitError, match="unreadable"):
        parse_report("r.json", content.replace(b"7 0", b"70"))
