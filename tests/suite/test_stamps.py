import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.base.errors import EvalgitError
from evalgit.suite.editing import set_fields
from evalgit.suite.stamps import STAMP_KEY
from tests.suite.loading import ASKS, entries, entry

STAMP = rb'validated_by_4gate: "[0-9a-f]{16}"'
ADDED = re.compile(rb"(?:\r\n|\r|\n) *%s|, %s|%s(?:, |\r?\n *)" % (STAMP, STAMP, STAMP))
GOLDEN = "Eval/golden_set.yaml"


def stamped(content):
    changes = {found.case.id: {STAMP_KEY: found.stamp} for found in entries(content)}
    return set_fields(GOLDEN, content, changes)


def assert_only_stamps_are_added(content):
    after = stamped(content)
    assert {found.is_stamped for found in entries(after)} == {True}
    assert ADDED.sub(b"", after) == content
    assert stamped(after) == after


def test_the_test_vector():
    [found] = entries(
        '{id: refund-window, prompt: "Combien de jours pour un échange ?", '
        'expected_response_contains: ["30", jours], redline: true}'
    )
    assert found.stamp == "bc2a2d99e41a6fc9"


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"tags": ["t"], "notes": "n", "promoted_from": "p", STAMP_KEY: "x"}, True),
        ({"expected_response_contains": "hi"}, True),
        ({"tier": "active"}, False),
        ({"gating": "watch"}, False),
        ({"title": "t"}, False),
        ({"prompt": "Hello!"}, False),
    ],
)
def test_what_a_stamp_covers(change, same):
    assert (entry(**ASKS | change).stamp == entry(**ASKS).stamp) is same


FILES = {
    "comments": "# top\ncases:  # list\n\n  - id: a  # why\n    # in\n    prompt:  'p'\n# end\n",
    "no final newline": "cases:\n- prompt: p\n  id: a",
    "one case": "---\nid: a\nprompt: p\n...\n",
    "trailing document marker": "- id: a\n  prompt: p\n---\n",
    "anchors": "- &a\n  id: a\n  prompt: &p p\n- <<: *a\n  id: b\n- id: c\n  prompt: *p\n",
    "shared keys": "x-d: &d\n  prompt: p\ncases:\n- <<: [*d]\n  id: a\n",
    "aliased case": "x-a: &a\n  id: a\n  prompt: p\ncases: [*a]\n",
    "aliased id": "- title: &t a\n  id: *t\n",
    "flow": "cases: [{id: a, prompt: p}, {prompt: q, id: b,}, {id:\n  c}]\n",
    "json": '{"cases": [\n {\n  "id": "a",\n  "prompt": "p"\n }\n]}',
    "block scalars": "- prompt: |+\n    id: no\n\n  id: a\n  notes: >-\n    x\n",
    "block id": "- id: >-\n    b\n  title: |\n    t",
    "id on the next line": "- id:\n    a\n  prompt: p\n",
    "non-ASCII": "# 🧥 é\n- prompt: 返品 🧥🧥\n  id: é\n- {prompt: 🧥, id: ж}\n",
    "Unicode line breaks": '- prompt: "a\u2028 b\x85 c"\n  id: a\n- id: b\n',
}


@pytest.mark.parametrize("saved", [("", "\n"), ("\ufeff", "\r\n")], ids=["LF", "BOM-CRLF"])
@pytest.mark.parametrize("name", FILES)
def test_a_stamp_changes_no_other_byte(name, saved):
    assert_only_stamps_are_added((saved[0] + FILES[name].replace("\n", saved[1])).encode())


@pytest.mark.parametrize("old", [" abc", " 'abc'", ' ""', " 1234567890123456", " *t", ""])
def test_an_old_stamp_is_replaced_in_place(old):
    template = "- id: a\n  title: &t t\n  validated_by_4gate:{}  # keep\n  prompt: p\n"
    before = template.format(old).encode()
    assert stamped(before).decode() == template.format(f' "{entries(before)[0].stamp}"')


def test_an_edit_that_would_reach_another_case_is_refused():
    with pytest.raises(EvalgitError, match="left as it is"):
        set_fields(GOLDEN, b"- &a {id: a}\n- {<<: *a, id: b}\n", {"a": {"tier": "draft"}})


WORDS = st.text(" aZ0é返🧥#:-'\"{}[],&*|\\", max_size=12)


@st.composite
def case_files(draw):
    lines, pad = ["cases:"], " " * draw(st.integers(0, 4))
    for number in range(draw(st.integers(1, 4))):
        words = draw(WORDS)
        quoted = json.dumps(words, ensure_ascii=False)
        fields = [f"id: c{number}", f"prompt: &p{number} {quoted}", f"tags: [{quoted}]"]
        if draw(st.booleans()):
            lines.append(f"{pad}- {{{', '.join(draw(st.permutations(fields)))}}} # {words}")
            continue
        fields = [field + draw(st.sampled_from(["", "  ", f" # {words}"])) for field in fields]
        fields.append(f"notes: {draw(st.sampled_from(['|', '>-', '|+']))}\n{pad}    x{words}")
        lines.append(f"{pad}- " + f"\n{pad}  ".join(draw(st.permutations(fields))))
        lines += draw(st.lists(st.sampled_from(["", f"# {words}"]), max_size=2))
    text = draw(st.sampled_from(["", "\ufeff"])) + "\n".join(lines) + "\n" * draw(st.integers(0, 2))
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode()


@given(case_files())
def test_no_file_changes_but_for_its_stamps(content):
    assert_only_stamps_are_added(content)


def test_validate_stamps_only_on_request_and_only_the_admitted(project):
    content = (
        b"\xef\xbb\xbf- &a\r\n  id: a # kept\r\n  prompt: p\r\n  expected_response_contains: x\r\n"
        b"- <<: *a\r\n  id: toothless\r\n  expected_response_contains: ''"
    )
    project.write(GOLDEN, content)
    assert project.evalgit("validate", "--json", code=1).json["unstamped"] == ["a"]
    assert project.read(GOLDEN).encode() == content
    done = project.evalgit("validate", "--stamp", code=1)
    assert f"{GOLDEN}:5: toothless: teeth:" in done.out
    stamps = [found.case.validated_by_4gate for found in entries(project.read(GOLDEN))]
    assert stamps == [entries(content)[0].stamp, ""]


def test_a_missing_stamp_is_not_a_refusal(shop):
    assert "validate --stamp" in shop.evalgit("validate").out


@pytest.mark.parametrize("edit", ["tier: archived", "tier: draft", "gating: watch"])
@pytest.mark.slow
def test_a_failing_case_edited_by_hand_stays_in_the_gate(shop, edit):
    shop.replace("rules.md", "30 days", "a week")
    shop.record(code=1)
    shop.replace(GOLDEN, "- id: refund\n", f"- id: refund\n    {edit}\n")
    shop.commit()
    done = shop.evalgit("gate", code=1)
    assert "refund" in done.text
    assert "stamp" in done.text
