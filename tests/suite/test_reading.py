import pytest

from evalgit.base.errors import EvalgitError
from evalgit.suite.config import parse_config
from evalgit.yamlio import document
from tests.suite.loading import entries

CASE = "- id: a\n  prompt: p\n"


def test_scalars_stay_as_typed():
    [found] = entries(CASE + "  expected_response_contains: [no, 02142, 3.10, 12:30]\n")
    assert found.case.expected_response_contains == ["no", "02142", "3.10", "12:30"]


def test_typed_fields_and_a_lone_string():
    case = entries(CASE + "  redline: Yes\n  trials: 3\n  tags: one\n  tier: Stable\n  title:\n")[
        0
    ].case
    assert (case.redline, case.trials, case.tags, case.tier, case.title) == (
        True,
        3,
        ["one"],
        "stable",
        None,
    )


@pytest.mark.parametrize(
    "text",
    [
        "id: a\nprompt: p\n",
        CASE,
        "version: 2\ncases:\n" + CASE,
        "---\ncases:\n" + CASE + "-\n---\n",
        "x-shared: &shared {prompt: p}\ncases:\n- {<<: *shared, id: a}",
        "\ufeffcases:\r\n- id: a\r\n  prompt: p\r\n",
    ],
)
def test_spellings_of_one_case(text):
    assert [(found.case.id, found.case.prompt) for found in entries(text)] == [("a", "p")]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (CASE + "  asertions: [x]\n", 3, "Did you mean `assertions`"),
        (CASE + "  asertions: [x]\n---\n", 3, "Did you mean `assertions`"),
        (CASE + "  grep: x\n", 3, "under `verification:`"),
        (CASE + "  prompt: q\n", 3, "`prompt` is repeated"),
        (CASE + "  expected_response_excludes: #internal\n", 3, "starts with #"),
        (CASE + "  verification:\n    grep: # Refunds\n", 4, "`grep` is empty"),
        (CASE + "  tags:\n  - a: b\n", 4, "needs quotes"),
        (CASE + "  trials: 0\n", 3, "at least 1"),
        (CASE + "  min_score: nan\n", 3, "must be a number"),
        (CASE + "  verification: {k: 99999999999999999999999}\n", 3, "at most 1000"),
        (CASE + "  redline: maybe\n", 3, "true or false"),
        (CASE + "  tier: stabel\n", 3, "Did you mean `stable`"),
        (CASE + "  inputs: [!docs ]\n", 3, "in quotes"),
        (CASE + "  title: a: b\n", 3, "in quotes"),
        (CASE + "  title: *nowhere\n", 3, "no anchor"),
        (CASE + "  tags: &self [*self]\n", 3, "no anchor"),
        (CASE + "  title: &t a\n  notes: &t b\n", 4, "`&t` is repeated"),
        (CASE + "  tags: &t [&t a]\n", 3, "`&t` is repeated"),
        (CASE + "  <<: text\n", 3, "takes a mapping"),
        (CASE + "---\n" + CASE, 3, "second YAML document"),
        (CASE + "<<<<<<< HEAD\n- id: b\n=======\n", 3, "conflict markers"),
        (CASE.encode() + b"  title: caf\xe9\n", 3, "UTF-8"),
        ("cases:\n- id:\u00a0a\n  prompt: p\n", 3, "no-break spaces"),
        ("- prompt: p\n", 1, "has no `id`"),
        ("case:\n" + CASE, 1, "Did you mean `cases`"),
        ("cases: {id: a}\n", 1, "must be a list"),
        ("version: 3\ncases: []\n", 1, "upgrade"),
        ("words\n", 1, "expected a `cases:` list"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, line, words):
    with pytest.raises(EvalgitError) as error:
        entries(text)
    assert str(error.value).startswith(f"Eval/golden_set.yaml:{line}: ")
    assert words in str(error.value)


def nested(levels):
    return "x-deep: " + "[" * (levels - 1) + "]" * (levels - 1)


def test_nesting_is_limited():
    assert entries(nested(document.MOST_DEPTH)) == []
    for levels in (document.MOST_DEPTH + 1, 100_000):
        with pytest.raises(EvalgitError, match=r"deeper than the limit|maximum nesting depth"):
            entries(nested(levels))


@pytest.mark.parametrize(
    "link", ["[*a{0}, *a{0}, *a{0}]", "{{x: *a{0}, y: {{<<: *a{0}}}}}", "[*a{0}]"]
)
def test_alias_expansion_is_limited(link):
    lines = ["x-0: &a0 {k: v}", *(f"x-{n + 1}: &a{n + 1} {link.format(n)}" for n in range(4000))]
    assert entries("\n".join(lines[:5])) == []
    with pytest.raises(EvalgitError, match=r"aliases expand past the limit|limit of 32 levels"):
        entries("\n".join(lines))


def test_size_is_limited():
    with pytest.raises(EvalgitError, match="over the limit of 64 MiB"):
        entries(bytes(document.MOST_BYTES + 1))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("subjet: {command: x}", "Did you mean `subject`"),
        ("subject: {command: x, python: 'a:b'}", "keep one"),
        ("subject: {python: 'a:b', output: json}", "only with `command`"),
        ("subject: {python: 'bot.py:answer'}", "python: bot:answer"),
        ("subjects: {b: {python: bot}}", "module:function"),
        ("judge: {provider: openai}", "needs a `model`"),
        ("judge: {provider: openai, model: m, api_key_env: a-value}", "never its value"),
        ("min_pass: 2", "above `trials`"),
        ("privacy: {patterns: ['(']}", "not a valid regex"),
        ("- a", "key: value"),
    ],
)
def test_a_mistake_in_the_config(text, words):
    with pytest.raises(EvalgitError, match=r"^Eval/config\.yaml:1: ") as error:
        parse_config("Eval/config.yaml", text.encode())
    assert words in str(error.value)
