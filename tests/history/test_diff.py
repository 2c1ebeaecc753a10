import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.gate.weakening.reasons import reasons_in

REFUND = {
    "id": "refund",
    "prompt": "Can I return a jacket?",
    "expected_response_contains": ["30 days", "return"],
    "redline": True,
    "affected_by": ["rules.md", "terms.md"],
}
SHIPPING = {
    "id": "shipping",
    "prompt": "What does shipping cost?",
    "expected_response_contains": ["free"],
    "trials": 3,
}


def kinds(project, *arguments):
    found = project.evalgit("diff", *(arguments or ["HEAD~"]), "--json").json["weakened"]
    return [(each["id"], each["kind"], each["blocks"]) for each in found]


@pytest.fixture
def based(shop):
    shop.write("terms.md", "Terms.\n")
    shop.append("Eval/config.yaml", "judge:\n  command: python3 bot.py\n")
    shop.cases(REFUND, SHIPPING)
    shop.commit()
    return shop


@pytest.mark.parametrize(
    ("change", "kind", "blocks"),
    [
        (None, "removed", True),
        ({"tier": "archived"}, "archived", True),
        ({"tier": "archived", "archive_reason": "Returns have ended"}, "archived", False),
        ({"tier": "draft"}, "demoted", True),
        ({"gating": "watch"}, "demoted", True),
        ({"redline": False}, "redline_lifted", True),
        ({"expected_response_contains": ["return"]}, "check_dropped", True),
        ({"expected_response_contains": ["14 days", "return"]}, "check_changed", False),
        ({"affected_by": ["rules.md"]}, "inputs_narrowed", False),
        ({"id": "renamed", "redline": False}, "redline_lifted", True),
    ],
)
def test_each_weakening_of_a_case(based, change, kind, blocks):
    based.cases(SHIPPING, *([{**REFUND, **change}] if change else []))
    based.commit()
    assert kinds(based) == [("refund", kind, blocks)]


def test_lowered_min_pass_and_settings_are_only_listed(based):
    based.cases(REFUND, {**SHIPPING, "min_pass": 2})
    based.append("Eval/config.yaml", "  model: small\ngate:\n  warn_only: [main]\n")
    based.commit()
    assert kinds(based) == [
        ("shipping", "min_pass_lowered", False),
        ("judge", "judge_changed", False),
        ("gate", "gate_changed", False),
    ]


def test_renaming_moving_and_adding_a_check_weaken_nothing(based):
    based.cases({**SHIPPING, "expected_response_excludes": ["costs"]})
    based.cases({**REFUND, "id": "returns"}, path="Eval/cases/returns.yaml")
    based.commit()
    found = based.evalgit("diff", "HEAD~", "--json").json
    assert found["weakened"] == found["added"] == []


def test_regressions_and_fixes_come_with_evidence(green):
    good = green.head()
    green.replace("rules.md", "30", "14")
    green.record(code=1)
    bad = green.head()
    [regressed] = green.evalgit("diff", good, "--json").json["regressed"]
    assert regressed["id"] == "refund" and "30 days" in regressed["evidence"]
    assert (green.root / regressed["report"]).exists()
    assert "passed → failed" in green.evalgit("diff", good).out
    green.replace("rules.md", "14", "30")
    green.commit()
    [fixed] = green.evalgit("diff", bad, "--json").json["fixed"]
    assert fixed["id"] == "refund" and "30 days" in fixed["evidence"]


def test_a_stale_case_is_unproven_and_no_regression(green):
    green.append("rules.md", "More.\n")
    green.commit()
    found = green.evalgit("diff", "HEAD~", "--json").json
    assert found["regressed"] == [] and len(found["unproven"]) == 2


def test_what_the_base_gained_is_not_removed_except_in_a_shallow_clone(based):
    based.git("branch", "topic")
    based.cases({**SHIPPING, "id": "late", "prompt": "Late?"}, path="Eval/cases/late.yaml")
    based.commit()
    assert [c["id"] for c in based.evalgit("diff", "HEAD~", "--json").json["added"]] == ["late"]
    based.git("checkout", "topic")
    based.commit("Topic")
    assert kinds(based, "main") == []
    shallow = based.clone("shallow", "--depth=1", "--no-single-branch")
    assert "git fetch --unshallow" in shallow.evalgit("diff", "origin/main").out


def test_markdown_keeps_text_as_text(based):
    hostile = "`x` <img src=a>\n# @all"
    based.cases(SHIPPING, {**REFUND, "tier": "archived", "archive_reason": hostile})
    based.commit()
    page = based.evalgit("diff", "HEAD~", "--markdown").out
    assert "Reason: `` `x` <img src=a> # @all ``" in page
    assert page == based.evalgit("diff", "HEAD~", "--format", "markdown").out


@given(
    ids=st.lists(st.from_regex(r"[a-z][\w.-]{0,8}", fullmatch=True), min_size=1, max_size=4),
    indent=st.sampled_from(["", "    ", "* ", "\t"]),
    end=st.sampled_from(["", "\n", "\r\nMore\r\n"]),
)
def test_a_reason_is_found_wherever_it_stands(ids, indent, end):
    line = f"Subject\n\n{indent}Eval-Weakened: {', '.join(ids)}:"
    assert reasons_in(f"{line} gone: see policy{end}") == dict.fromkeys(ids, "gone: see policy")
    assert reasons_in(f"{line} {end}") == reasons_in(f"{line} <reason>{end}") == {}
