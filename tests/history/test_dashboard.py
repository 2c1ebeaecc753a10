from pathlib import Path

import pytest

from tests.support.browser import chromium, visit  # noqa: F401

# ruff: noqa: F811

MARKUP = '</summary><img src="x.png"><script>document.title = "ran"</script> {{ 7 * 7 }} &amp;'


def report(project, *options):
    return Path(project.evalgit("report", "--json", *options).json["path"])


def probe(name, word, **fields):
    return {"id": name, "verification": {"file": "rules.md", "grep": word}, **fields}


def open_tab(page, title):
    page.get_by_role("tab", name=title).click()
    panel = page.get_by_role("tabpanel", name=title)
    panel.wait_for()
    assert page.locator("[role=tabpanel]:visible").count() == 1
    return panel


def test_the_tabs_tell_of_a_regression(green, visit):
    green.replace("rules.md", "30 days", "14 days")
    green.record(code=1)
    page = visit(report(green))
    assert "Blocked by 1 of 2 cases: 1 failed" in open_tab(page, "Overview").inner_text()
    cases = open_tab(page, "Golden Set")
    cases.get_by_text("refund", exact=True).click()
    assert "Since it last passed, rules.md changed" in cases.inner_text()
    grid = open_tab(page, "Trends").locator(".grid tbody tr")
    assert [row.split() for row in grid.all_inner_texts()] == [
        ["refund", "!", "✓", "✕"],
        ["shipping", "!", "✓", "✓"],
    ]
    runs = open_tab(page, "Reports").locator("summary").all_inner_texts()
    assert sorted("1 failed" in run for run in runs) == [False, True]
    assert open_tab(page, "Guide").locator("svg").is_visible()


def test_light_and_dark(green, visit):
    page = visit(report(green))
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.get_by_role("button", name="Light / dark").click()
    assert page.evaluate(background) == light


def test_filters_over_2000_cases_before_any_commit(project, visit):
    project.write("rules.md", "Be kind.\n")
    project.cases(
        *(
            probe(f"c{n:04}", f"w{n}", category=f"group{n % 4}", source=f"kind{n % 5}:{n}")
            for n in range(2000)
        )
    )
    cases = open_tab(visit(report(project)), "Golden Set")
    shown = cases.locator("details:not([hidden])")
    assert shown.count() == 2000
    cases.locator("[data-facet=category]").select_option("group3")
    assert shown.count() == 500
    cases.locator("[data-facet=origin]").select_option("kind4")
    assert cases.locator("#shown").inner_text() == "100"
    cases.locator("#search").fill("C1999")
    assert shown.locator("summary code").all_inner_texts() == ["c1999"]


def test_markup_stays_text(shop, visit):
    labels = dict.fromkeys(("title", "category", "dimension", "source", "notes"), MARKUP)
    shop.cases(probe("marked", "30 days", **labels))
    shop.evalgit("run")
    shop.commit(MARKUP)
    page = visit(report(shop))
    cases = open_tab(page, "Golden Set")
    cases.locator("[data-facet=category]").select_option(MARKUP)
    assert cases.locator("summary:visible .grow").inner_text() == MARKUP
    assert MARKUP in open_tab(page, "Trends").inner_text()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.title() == "project · evals"


@pytest.mark.slow
def test_the_default_file_is_no_input_and_stays_out_of_git(shop):
    shop.replace("Eval/config.yaml", "[rules.md]", "['*']")
    shop.record()
    assert report(shop) == report(shop) == shop.root / "Eval/private/report.html"
    assert shop.git("status", "--porcelain").out == ""
    assert set(shop.states().values()) == {"passed"}
    assert "does not ignore" in shop.evalgit("report", "--out", "page.html").err


def test_private_cases_show_only_when_asked_and_never_where_git_looks(green, machine):
    green.cases(probe("hush-hush", "30 days"), path="Eval/golden_set.private.yaml")
    green.evalgit("run")
    public, private = report(green), report(green, "--private")
    assert "hush-hush" not in public.read_text()
    assert "2 of 2 cases" in public.read_text()
    assert "hush-hush" in private.read_text()
    assert "hush-hush" in report(green, "--private", "--out", "../outside.html").read_text()
    for path in (green.root / "site/page.html", machine.project("other").root / "page.html"):
        assert "does not ignore" in green.evalgit("report", "--private", "--out", path, code=2).err
        assert not path.exists()
    assert green.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("out", ["rules.md", "Eval", "rules.md/page.html"])
def test_out_never_replaces_another_file(green, out):
    assert out in green.evalgit("report", "--out", out, code=2).err
    assert green.git("status", "--porcelain").out == ""


def test_open_hands_the_page_to_the_browser(green):
    done = green.evalgit("report", "--open", "--json", env={"BROWSER": "echo"})
    assert Path(done.json["path"]).as_uri() in done.err
