import pytest

from evalgit.base.errors import EvalgitError
from evalgit.yamlio.document import Document
from evalgit.yamlio.editor import set_values

INPUTS = {("subject", "inputs"): ["a", "b"]}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "values", "after"),
    [
        ("trials:  1 # why\n", {("trials",): 3}, "trials:  3 # why\n"),
        ("# only\n", {("trials",): 3}, "# only\ntrials: 3\n"),
        ("subject:\n   x: y\n", INPUTS, "subject:\n   x: y\n   inputs: [a, b]\n"),
        ("subject: { x: y }\n", INPUTS, "subject: { x: y, inputs: [a, b] }\n"),
        ("subject:\n", INPUTS, "subject: {inputs: [a, b]}\n"),
        ("subject:\n inputs:\n - a # c\n", INPUTS, "subject:\n inputs:\n - a # c\n - b\n"),
        ("subject:\n inputs:\n - z\n# c\n", INPUTS, "subject:\n inputs: [a, b]\n# c\n"),
        ("v: 2\n", {("s", "a"): 1, ("s", "b"): True}, "v: 2\ns: {a: 1, b: true}\n"),
        ("a: &x one\nb: *x\n", {("b",): "two"}, 'a: &x one\nb: "two"\n'),
    ],
)
def test_a_value_is_set_and_no_other_byte_changes(before, values, after, newline):
    before, after = (text.replace("\n", newline).encode("utf-8-sig") for text in (before, after))
    assert set_values(Document("f", before), values) == after


@pytest.mark.parametrize("text", ["subject: &s {x: y}\njudge: *s\n", "subject: text\n"])
def test_an_edit_that_would_change_something_else_is_refused(text):
    with pytest.raises(EvalgitError, match="left as it is"):
        set_values(Document("f", text.encode()), INPUTS)
