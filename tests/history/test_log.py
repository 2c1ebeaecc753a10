import pytest

RULES = "rules.md"


@pytest.fixture
def green(machine):
    project = machine.project().with_shop()
    project.record()
    return project


def log(project, *arguments):
    return project.evalgit("log", "--json", *arguments).json["commits"]


def red(project, case="refund"):
    return project.evalgit("log", "--case", case, "--json").json["went_red"]


def edit(project, old, new, subject):
    project.replace(RULES, old, new)
    project.commit(subject)
    return project.head()


@pytest.mark.slow
def test_a_team_history(green):
    start = green.head()
    green.git("checkout", "-qb", "rebased")
    edit(green, "Standard", "All", "Widen shipping")
    green.record()
    green.git("checkout", "-q", "main")
    green.write("README.md", "Shop\n")
    green.commit("Add a readme\n\nEval: blocked 2 stale of 2 00000000")
    green.git("rebase", "-q", "main", "rebased")
    green.git("checkout", "-q", "main")
    green.git("merge", "-q", "--no-ff", "-m", "Merge", "rebased")
    green.git("checkout", "-qb", "squashed")
    edit(green, "30 days", "14 days", "Shorten returns")
    green.record(code=1)
    green.git("checkout", "-q", "main")
    green.git("merge", "-q", "--squash", "squashed")
    green.commit("Squash\n\nEval: green 2/2 00000000")
    squash = green.head()
    green.git("revert", "--no-edit", "HEAD")

    rows = log(green)
    both = ("refund", "shipping")
    assert [(row["verdict"], row["score"], row["flipped"]) for row in rows] == [
        ("green", 100, {"refund": ["failed", "passed"]}),
        ("blocked", 50, {"refund": ["passed", "failed"]}),
        ("green", 100, {}),
        ("green", 100, {name: ["stale", "passed"] for name in both}),
        ("blocked", 0, {name: ["passed", "stale"] for name in both}),
        ("green", 100, {}),
        ("green", 100, {name: ["unstamped", "passed"] for name in both}),
        ("blocked", 0, {}),
    ]
    assert log(green) == rows, "the cache changes nothing"
    assert log(green, f"{start}..") == rows[:6]
    assert log(green, "-n", "2") == rows[:2]
    assert "passed -> failed: refund" in green.evalgit("log").out
    for row in rows:
        gate = green.evalgit("gate", row["commit"], "--json", code=None)
        assert (gate.json["verdict"], gate.states) == (row["verdict"], row["states"])
    assert (red(green)["commit"], red(green)["files"]) == (squash, [RULES])

    for base, revision, regressed, fixed in (
        (start, squash, ["refund"], []),
        (squash, "HEAD", [], ["refund"]),
        (start, "HEAD", [], []),
    ):
        diff = green.evalgit("diff", base, revision, "--json", code=None).json
        assert [case["id"] for case in diff["regressed"]] == regressed
        assert [case["id"] for case in diff["fixed"]] == fixed

    shallow = green.clone("shallow", "--depth=2")
    assert log(shallow) == [rows[0], {**rows[1], "flipped": {}}]
    assert red(shallow)["last_passed"] is None
    assert shallow.evalgit("diff", "HEAD~", "HEAD", "--json").json["fixed"][0]["id"] == "refund"


@pytest.mark.slow
def test_the_edit_is_found_on_a_merged_branch_apart_from_its_report(green):
    passed = green.head()
    green.git("checkout", "-qb", "topic")
    green.append("bot.py", "# note\n")
    green.commit("Undone before the run")
    green.git("revert", "--no-edit", "HEAD")
    culprit = edit(green, "30 days", "14 days", "Shorten returns")
    green.commit("Unrelated")
    green.record(code=1)
    recorded = green.head()
    edit(green, "14 days", "15 days", "Still wrong")
    green.record(code=1)
    green.git("checkout", "-q", "main")
    green.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    found = red(green)
    assert (found["commit"], found["recorded_in"], found["files"]) == (culprit, recorded, [RULES])
    assert found["last_passed"] not in (None, passed)
    assert f"{culprit[:8]} Shorten returns: rules.md" in green.evalgit("log", "--case=refund").out
    assert red(green, "shipping") is None


def test_an_unreadable_commit_is_a_row(green):
    report = green.reports()[0]
    report.write_text(report.read_text().replace('"status":"passed"', '"status":"failed"'))
    green.commit("Edit a report")
    green.git("revert", "--no-edit", "HEAD")
    green.git("rm", "-rq", "Eval")
    green.commit()
    rows = log(green, "-n4")
    assert [row["verdict"] for row in rows] == ["none", "green", "unreadable", "green"]
    assert report.name in rows[2]["error"]
    assert rows[0]["removed"] == ["refund", "shipping"]


def test_private_cases_and_bad_names(green):
    secret = {"id": "secret", "prompt": "Any return?", "expected_response_contains": ["days"]}
    green.cases(secret, path="Eval/golden_set.private.yaml")
    assert "secret" not in green.evalgit("log", "--json").out
    assert "secret" not in green.evalgit("show", "HEAD", "--json").out
    assert "`refund`?" in green.evalgit("log", "--case", "refnd", code=2).err
    assert "`nope` names no commit" in green.evalgit("log", "nope..HEAD", code=2).err


@pytest.mark.slow
def test_a_commit_reads_the_same_alone_and_after_its_neighbour(green):
    green.write("policy/rules.md", green.read(RULES))
    green.replace("Eval/config.yaml", "[rules.md]", "[/policy/rules.md]")
    green.record()
    for change in (
        "mv policy real && ln -s real policy",
        "echo more >> real/rules.md",
        "rm policy && echo plain > policy",
        "rm policy && mv real policy && cp rules.md policy/",
        "chmod +x bot.py",
    ):
        green.run("sh", "-c", change)
        green.commit(change)
        green.evalgit("run", code=None)
        green.commit()
    rows = log(green, "-n11")
    assert {row["verdict"] for row in rows} == {"green", "blocked"}
    for row in rows:
        assert green.evalgit("gate", row["commit"], "--json", code=None).states == row["states"]
