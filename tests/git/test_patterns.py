import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalgit.git.patterns import Pattern, escape

NAMES = ["a", "b", "ab", "a.md", "B1", "a-b"]
PATHS = [*NAMES, *(f"{one}/{two}" for one in NAMES for two in NAMES)]
PATHS += [f"{one}/b/{two}" for one in NAMES for two in NAMES]
PIECES = ["a", "b", ".md", "*", "?", "[ab]", "[!a]", "[a-c]", "[[:upper:]]", "[[:punct:]]", r"\a"]
glob = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join)
part = st.one_of(st.just("**"), glob.filter(lambda text: "**" not in text))
patterns = st.builds(
    lambda start, parts: start + "/".join(parts),
    st.sampled_from(["", "/"]),
    st.lists(part, min_size=1, max_size=3),
)


@given(text=patterns)
@example(text="a[[:punct:]]b")
@example(text="a/**/a.md")
def test_a_pattern_matches_what_git_ignores(project, text):
    project.write(".git/info/exclude", f"{text}\n")
    ignored = subprocess.run(
        ["git", "check-ignore", "--no-index", *PATHS],
        cwd=project.root,
        capture_output=True,
        text=True,
    ).stdout.split()
    wanted = Pattern(text)
    assert [path for path in PATHS if wanted.matches(path)] == ignored
    assert all(path.startswith(wanted.prefix) and wanted.fragment in path for path in ignored)


@pytest.mark.parametrize("text", ["app/[id]/page.md", escape("app/[id]") + "/*.md"])
def test_brackets_in_a_name_can_be_matched(text):
    assert Pattern(text).matches("app/[id]/page.md")


def test_a_backwards_range_matches_nothing():
    assert not Pattern("[z-a]").matches("m")


def test_many_stars_come_to_an_end():
    assert not Pattern("*a" * 30 + "b").matches("a" * 200)
