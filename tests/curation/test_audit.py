import random
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from evalgit.curation.audit import duplicates
from tests.support.browser import chromium, visit  # noqa: F401

# ruff: noqa: F811

RULES = "# Shop\n\n## R1 Refunds\nWithin 30 days.\n\n## R2 Post\nIt is free.\n\n## Tone\nBe kind.\n"
LONG_AGO = {"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z"}


def asks(name, prompt=None, word=None, **fields):
    expected = [word or f"answer-{name}"]
    return {"id": name, "prompt": prompt or name, "expected_response_contains": expected, **fields}


def names(project, kind):
    findings = project.evalgit("audit", "--json").json["findings"]
    return [finding["name"] for finding in findings if finding["kind"] == kind]


def test_weak_cases(project):
    project.cases(
        asks("echo", "Is shipping free?", "FREE"),
        asks("lost", affected_by=["gone.md"], dimension="complience"),
        asks("one", "What is the refund policy for order 1?", "30 days", dimension="compliance"),
        asks("two", "What is the refund policy for order 2?", "30 days"),
        asks("other", "What is the refund policy for order 3?", "never"),
        asks("retired", "free", "free", tier="archived", archive_reason="Old"),
        {"id": "judged", "prompt": "Hello", "assertions": ["It greets the customer"]},
    )
    found = project.evalgit("audit", "--strict", "--json", code=1).json["findings"]
    assert [(each["kind"], each["name"], *each["related"]) for each in found[:5]] == [
        ("broken_ref", "lost"),
        ("echo", "echo"),
        ("no_negative_example", "judged"),
        ("near_duplicate", "one", "two"),
        ("drift", "lost"),
    ]
    assert len(found) == 10
    assert "compliance" not in names(project, "empty_dimension")
    assert "Eval/golden_set.yaml:3: echo: " in project.evalgit("audit").out


def test_flaky_and_clean(project):
    project.write("Eval/config.yaml", "subject:\n  command: sh bot.sh\n")
    project.write("bot.sh", "mkdir ~/once 2>/dev/null && echo yes || echo no\n")
    project.write(
        "Eval/golden_set.yaml",
        "dimensions: [recovery]\ncases:\n- {id: coin, prompt: Heads, dimension: recovery,\n"
        "   trials: 3, expected_response_contains: [yes]}\n",
    )
    project.evalgit("validate", "--stamp")
    assert "0 findings" in project.evalgit("audit", "--strict").out
    project.commit()
    project.evalgit("run", code=1)
    assert names(project, "flaky") == ["coin"]


def test_history_dates_cases(project):
    project.write("AGENTS.md", RULES)
    cases = [
        asks("refund", affected_by=["AGENTS.R1"]),
        asks("post", affected_by=["AGENTS.R2"]),
        asks("whole", affected_by=["AGENTS.md"]),
        asks("old", tier="draft"),
    ]
    project.cases(*cases)
    project.commit(env=LONG_AGO)
    assert names(project, "at_risk") == []
    project.replace("AGENTS.md", "30 days", "14 days")
    project.replace("AGENTS.md", "is free", "is\nfree")
    assert names(project, "at_risk") == ["refund", "whole"]
    project.write("Eval/golden_set.yaml", "cases: [")
    project.commit()
    (project.root / "Eval/golden_set.yaml").unlink()
    cases += [asks("new", tier="draft"), asks("later", affected_by=["AGENTS.R1"])]
    cases[2]["notes"] = "Still holds."
    project.cases(*cases, path="Eval/cases/moved.yaml")
    project.commit()
    assert names(project, "at_risk") == ["refund"]
    assert names(project, "old_draft") == ["old"]
    assert "shallow" in project.clone("shallow", "--depth=1").evalgit("audit").out


def test_coverage_and_its_tab(project, visit):
    project.write("AGENTS.md", RULES.replace("\n", "\r\n").encode())
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    for skill in ("pinned", "named", "<b>bare"):
        project.write(f".claude/skills/{skill}/SKILL.md", "# Steps\nTest first.\n")
    project.cases(
        asks("refund", affected_by=["CLAUDE.R1", ".claude/skills/pinned/SKILL.md#steps"]),
        asks("whole", affected_by=["AGENTS.md", ".claude/skills/named/"]),
        asks("draft", affected_by=["AGENTS.md#tone"], tier="draft"),
        asks("watch", affected_by=["AGENTS.md#tone"], gating="watch"),
        {"id": "post", "verification": {"file": "CLAUDE.md", "grep": "is free"}},
    )
    project.cases(asks("hush-hush", "free", "free"), path="Eval/golden_set.private.yaml")
    parts = project.evalgit("audit", "--json").json["coverage"]
    assert [(part["name"], part["line"], part["state"]) for part in parts] == [
        ("R1 Refunds", 3, "protected"),
        ("R2 Post", 6, "protected"),
        ("Tone", 9, "whole_file_only"),
        ("<b>bare", 1, "unprotected"),
        ("named", 1, "whole_file_only"),
        ("pinned", 1, "protected"),
    ]
    public = Path(project.evalgit("report", "--json").json["path"])
    assert "hush-hush" not in public.read_text() + project.evalgit("audit", "--public").out
    page = visit(Path(project.evalgit("report", "--json", "--private").json["path"]))
    page.get_by_role("tab", name="Context Health").click()
    panel = page.get_by_role("tabpanel", name="Context Health")
    panel.get_by_text("that no case protects").click()
    page.screenshot(path=project.machine.folder / "tab.png", full_page=True)
    assert all(text in panel.inner_text() for text in ("3 of 6", "hush-hush", "<b>bare"))


@given(st.lists(st.frozensets(st.sampled_from("abcdefgh"), min_size=1), max_size=8))
def test_small_sets_are_grouped_as_by_comparing_every_pair(texts):
    def similar(one, other):
        return len(texts[one] & texts[other]) / len(texts[one] | texts[other]) >= 0.75

    groups = duplicates.clusters(texts)
    assert sorted(number for group in groups for number in group) == list(range(len(texts)))
    assert all(similar(group[0], number) for group in groups for number in group)
    assert not any(similar(a[0], b[0]) for a in groups for b in groups if a is not b)


def test_comparisons_are_bounded(monkeypatch):
    calls = []
    monkeypatch.setattr(duplicates, "_similar", lambda *_: calls.append(1))
    rng = random.Random(0)
    duplicates.clusters([frozenset(rng.sample("abcdefghijklmnop", 8)) for _ in range(3000)])
    assert 0 < len(calls) <= 3000 * 24


def test_an_empty_dimension_is_shown_where_it_is_declared(project):
    project.write(
        "Eval/golden_set.yaml",
        "version: 2\ndimensions: [tone]\ncases:\n- {id: a, prompt: Hi, assertions: [It greets]}\n",
    )
    assert "Eval/golden_set.yaml:2: tone: " in project.evalgit("audit").out


def test_an_undeclared_dimension_points_at_where_a_list_of_them_goes(project):
    project.cases(asks("one", dimension="recovery"), path="Eval/cases/one.yaml")
    findings = project.evalgit("audit", "--json").json["findings"]
    [file] = {each["file"] for each in findings if each["kind"] == "empty_dimension"}
    assert file == "Eval/golden_set.yaml"
    project.write(file, "dimensions: [recovery]\n")
    assert not names(project, "empty_dimension")
