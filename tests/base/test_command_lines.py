import pytest

from evalgit.base.command_lines import pipelines, simple_commands


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("cd a && X=1 pytest -k 'a b' | tail", [["cd", "a"], ["pytest", "-k", "a b"], ["tail"]]),
        ("echo 'pytest; x' # pytest", [["echo", "pytest; x"]]),
        ("cat <<A\npytest\nA", [["cat"]]),
        ("f() { pytest; }", []),
        ("bash -lc 'pytest -q'", [["bash", "-lc", "pytest -q"], ["pytest", "-q"]]),
        ("if a; then b $(c); fi", [["a"], ["b", "$(c)"], ["c"]]),
    ],
)
def test_only_what_stands_as_a_command_is_one(line, commands):
    assert simple_commands(line) == commands


def test_a_plain_line_has_pipelines():
    found = pipelines("a 'b c' 2>&1 | d\ne $x || f # g")
    assert [(each.after, each.text) for each in found] == [
        (";", "a 'b c' 2>&1 | d"),
        (";", "e $x"),
        ("||", "f"),
    ]
    assert found[0].stages[0] == (["a", "b c"], ["2>&1"], True)
    assert not found[1].stages[0].is_literal


@pytest.mark.parametrize(
    "line",
    [
        "a &",
        "a\nif b; then c; fi > d",
        "cat <<A\nb\nA",
        "a 'b",
        "cat a\n\\rm b",
        "cat a\\\n#; rm b",
    ],
)
def test_no_other_line_passes_for_one_literal_command(line):
    stages = [stage for each in pipelines(line) for stage in each.stages]
    assert len(stages) != 1 or not stages[0].is_literal


def test_a_line_break_after_a_long_pipeline_ends_it():
    lines = ["ls a | head", "ls b | head | wc", "cat c"]
    assert [each.text for each in pipelines("\n".join(lines) + " && d")] == [*lines, "d"]
