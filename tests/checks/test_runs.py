"""Checks on real files and processes. Each table is one `evalgit run`."""

import json


def assert_run(project, **table):
    """Each row is a case, the status of its result, and words of the result's note."""
    project.cases(*({"id": name, **row[0]} for name, row in table.items()))
    assert project.evalgit("run", code=None).code != 0
    [report] = project.reports()
    results = {result["id"]: result for result in json.loads(report.read_text())["cases"]}
    assert {name: results[name]["status"] for name in table} == {
        name: row[1] for name, row in table.items()
    }
    for name, (_, _, words) in table.items():
        assert words in results[name].get("notes", ""), name


def probe(**fields):
    return {"verification": fields}


def test_file_contains(project):
    project.write("rules.md", b"\xef\xbb\xbf# Rules\r\nReturns: 30 days\r\n")
    project.write("empty.md", "")
    project.write(".gitignore", "local.md\n")
    project.write("local.md", "text")
    (project.root / "link.md").symlink_to("rules.md")
    assert_run(
        project,
        both=(
            probe(file="./rules.md", grep="^# Rules$", expected_contains="30 days"),
            "passed",
            "",
        ),
        linked=(probe(file="link.md", grep="days$"), "passed", ""),
        marker=(probe(file="rules.md", grep="Rules", expected_contains="60"), "failed", '"60"'),
        by_line=(probe(file="rules.md", grep=r"Rules\s+Returns"), "failed", "no line"),
        empty=(probe(file="empty.md", grep="."), "failed", "no line"),
        missing=(probe(file="gone.md", grep="."), "failed", "gone.md is missing"),
        ignored=(probe(file="local.md", grep="text"), "failed", "git would commit"),
    )


def test_canary_pass_and_runtime_health(project):
    def canary(command, negative="cat bad; exit 1"):
        return probe(command=command, expected_contains="OK", negative_command=negative)

    def health(command):
        return probe(command=command) | {"evaluators": "runtime_health"}

    project.write("good", "OK")
    project.write("bad", "FAIL")
    assert_run(
        project,
        good=(canary("cat good"), "passed", ""),
        marker_then_exit=(canary("cat good; exit 1"), "failed", "the command"),
        marker_on_stderr=(canary("cat good >&2"), "failed", 'expected "OK"'),
        silent_negative=(canary("cat good", "test -f no"), "failed", "no teeth"),
        negative_passes=(canary("cat good", "cat bad good"), "failed", "also printed"),
        hangs=(canary("sleep 60; cat good") | {"scenario_timeout": 0.2}, "error", "`command`"),
        healthy=(health("test -f good"), "passed", ""),
        unhealthy=(health("test -f no || exit 3"), "failed", "3"),
        not_installed=(health("no-such-linter good"), "error", "`no-such-linter`"),
    )


def test_recall_over_a_corpus(project):
    project.write("docs/shop.md", "# Refunds\nReturn a jacket.\n# Shipping\nA jacket ships free.\n")
    project.write("docs/ja.md", "# 返品\n三十日以内に返品できます\n")
    project.write("docs/C#/setup.md", "# Compiler\nInstall dotnet.\n")

    def search(query, gold):
        return probe(query=query, gold=gold, corpus="docs/", k=1)

    assert_run(
        project,
        stemmed=(search("returning jackets", "docs/shop.md#refunds"), "passed", "rank 1"),
        syntax=(search('"free" AND (ships* NEAR -', "Shipping"), "passed", "rank 1"),
        unspaced=(search("返品は", "ja.md"), "passed", "rank 1"),
        hash_in_path=(search("dotnet", "docs/C#/setup.md#compiler"), "passed", "rank 1"),
        hash_in_file=(search("dotnet", "docs/C#/setup.md"), "passed", "rank 1"),
        second=(search("return jacket", "shop.md#shipping"), "failed", "it ranked 2"),
        no_words=(search("?", "shop.md"), "failed", "not retrieved"),
        unknown=(search("jacket", "hop.md"), "failed", "no section of the corpus"),
    )


def test_checks_on_a_command_subject(project):
    reply = {
        "response": "Done",
        "trajectory": [{"tool": "Read", "input": {"path": "a.py"}}],
        "retrieved": ["x", "y"],
    }
    project.write("reply.json", json.dumps(reply))
    project.write(
        "Eval/config.yaml",
        """\
        subject: {command: cat reply.json, output: json}
        subjects:
          crashes: {command: exit 1, output: json}
        """,
    )
    asks = {"prompt": "p", "expected_response_contains": "done"}
    crashes = {"prompt": "p", "subject": "crashes"}
    assert_run(
        project,
        good=(asks | {"expected_trajectory": "Read a.py"}, "passed", ""),
        wrong_steps=(asks | {"expected_trajectory": "Edit"}, "failed", "never called"),
        wrong_words=(asks | {"expected_response_excludes": "one"}, "failed", "did not expect"),
        found=(probe(query="q", gold="y"), "passed", "rank 2"),
        missed=(probe(query="q", gold="y", k=1), "failed", "ranked 2"),
        silent_crash=(crashes | {"forbidden_trajectory": "Bash"}, "error", ""),
        crash_with_file=(crashes | probe(file="reply.json", grep="Done"), "error", ""),
    )
