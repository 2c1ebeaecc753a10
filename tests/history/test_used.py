"""`prune`, `log`, `show` and flake rates, where one digest has trials on several contents."""

import pytest

from evalgit.evidence.reports import Report, Result
from evalgit.evidence.uses import Use
from evalgit.history.metrics import flake_rates
from tests.support.readers import record_reads, with_reader


@pytest.fixture
def green(project):
    record_reads(with_reader(project))
    return project


def on(project, policy, *arguments, **options):
    project.write("policy.md", policy)
    return record_reads(project, *arguments, **options)


@pytest.mark.slow
def test_prune_removes_what_has_lapsed_and_keeps_a_carried_pass(green):
    on(green, "no", code=1)
    last = on(green, "mended")
    green.evalgit("prune")
    assert green.reports() == [last]

    green.write("policy.md", "mended.")
    green.evalgit("carry", "--reason", "Only a full stop")
    green.commit()
    green.evalgit("prune")
    assert len(green.reports()) == 2 and green.states() == {"one": "carried"}


@pytest.mark.slow
def test_prune_keeps_a_failure_beside_a_pass_on_the_same_content(green):
    on(green, "second", flake=True, code=1)
    on(green, "second", "--all", code=None)
    green.write("policy.md", "third")
    green.commit()
    green.evalgit("prune")
    green.write("policy.md", "second")
    assert len(green.reports()) == 2 and green.states() == {"one": "failed"}


@pytest.mark.slow
def test_log_and_show_name_the_edit_to_a_used_file(green):
    edits = []
    for path, text in (("policy.md", "reworded"), ("other.md", "unread"), ("policy.md", "no")):
        green.write(path, text)
        green.commit()
        edits.append(green.head())
    assert green.evalgit("show", "one", "--json").json["current"] is False
    record_reads(green, code=1)
    assert green.evalgit("show", "one", "--json").json["current"] is True
    story = green.evalgit("log", "--case", "one", "--json").json
    assert [each["commit"] for each in story["went_red"]["edits"]] == [edits[2], edits[0]]
    assert story["went_red"]["files"] == ["policy.md"]
    listed = {each["commit"] for each in story["history"]}
    assert [each in listed for each in edits] == [True, False, True]


def trial(name, status, *used):
    rest = {"evaluator": "", "eval_method": "", "duration_ms": 0, "notes": ""}
    uses = tuple(Use(*each.split(), "read") for each in used)
    result = Result(id="a", digest="d", batch=name, trial=name, status=status, used=uses, **rest)
    return Report(format=2, cases=[result])


@pytest.mark.parametrize(
    ("failed_on", "passed_on", "rates"),
    [
        ("a file 1", "a file 1", {"a": 0.5}),
        ("a file 1", "b file 2", {"a": 0.5}),
        ("a file 1", "a file 2", {}),
        ("docs folder 1", "docs/a file 2", {}),
    ],
)
def test_a_fix_in_a_used_file_is_no_flake(failed_on, passed_on, rates):
    assert flake_rates([trial("1", "failed", failed_on), trial("2", "passed", passed_on)]) == rates
