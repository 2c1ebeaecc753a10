"""Trigger queries, and the suites of `claude plugin eval`."""

import json

import pytest
import yaml

from evalgit.base.errors import EvalgitError
from evalgit.curation.importing.formats import read_candidates
from tests.support.agent_trees import skill

QUERIES = [
    {"query": "Ship it.", "should_trigger": True},
    {"query": "Undo it.", "should_trigger": False, "note": "a near miss"},
]
FIRED = r"""---
type: tool_used
tool: Skill
input_match: '"skill"\s*:\s*"(?:[\w-]+:)?deploy"'
---
"""


@pytest.fixture
def plugin(project):
    project.write("Eval/config.yaml", "subject: {agent: claude, model: m, plugins: [kit]}\n")
    project.write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    project.write("kit/skills/deploy/SKILL.md", skill("deploy"))
    return project


def imported(project, *arguments):
    project.evalgit("case", "import", *arguments, "--public")
    cases = yaml.safe_load(project.read("Eval/cases/imported.yaml"))["cases"]
    return {case["id"].rpartition("-")[0]: case for case in cases}


def test_queries_become_one_set_for_the_skill_that_holds_them(plugin):
    plugin.write("kit/skills/deploy/evals/queries.json", json.dumps(QUERIES))

    case = imported(plugin, "kit/skills/deploy/evals/queries.json")["deploy-triggers"]

    assert (case["should_trigger"], case["should_not_trigger"]) == (["Ship it."], ["Undo it."])
    assert "a near miss" in case["notes"]
    assert plugin.states() == {case["id"]: "never_run"}


@pytest.mark.parametrize(
    ("name", "text", "skill"),
    [
        ("q.csv", "Query,Should Trigger\r\nShip it.,TRUE\r\nUndo it.,no\r\n", "deploy"),
        ("q.jsonl", "\n".join(map(json.dumps, QUERIES)), "deploy"),
        ("q.json", json.dumps({"skill_name": "deploy", "evals": QUERIES}), None),
    ],
)
def test_queries_in_other_shapes(tmp_path, name, text, skill):
    (tmp_path / name).write_text(text)
    [found] = read_candidates(str(tmp_path / name), skill=skill)
    lists = {"should_trigger": ["Ship it."], "should_not_trigger": ["Undo it."]}
    assert (found.fields, found.lost) == ({"skill": "deploy", **lists}, [])


@pytest.mark.parametrize(
    ("records", "skill", "cause"),
    [
        (QUERIES, None, "--skill"),
        ([{"query": "Hi", "should_trigger": "maybe"}], "deploy", "item 1: it needs"),
        ([{"query": "Hi", "answer": "Hello"}], "deploy", "has none"),
    ],
)
def test_unclear_queries_are_refused(tmp_path, records, skill, cause):
    (tmp_path / "q.json").write_text(json.dumps(records))
    with pytest.raises(EvalgitError, match=cause):
        read_candidates(str(tmp_path / "q.json"), skill=skill)


def test_a_plugins_suite(plugin):
    files = {
        "fires/prompt.md": "---\nmax_turns: 10\nallowed_tools: [Read, Skill]\n---\n\nShip it.\n",
        "fires/graders/fired.md": FIRED,
        "deep/answers/prompt.md": b"\xef\xbb\xbf---\r\nruns: 2\r\n---\r\nHow do I ship?\r\n",
        "deep/answers/graders/a.md": FIRED,
        "deep/answers/graders/b.md": "---\ntype: llm\n---\nIt names the steps.\n",
        "deep/answers/graders/c.md": "---\ntype: regex\nflags: i\n---\nstag(e|ing)\n",
        "deep/answers/graders/README.md": "No grader.\n",
        "builds/case.yaml": """
            schema_version: "1.1"
            name: builds
            context: {scaffold_script: make.sh}
            execution: {prompt: Build it., allowed_tools: ["Bash(make *)"], env: {EVAL_X: one}}
            graders:
              - {type: tool_used, name: offline, tool: WebFetch, min: 0, max: 0}
              - {type: tool_used, name: made, tool: Bash, input_match: 'make\\s+all'}
              - {type: file_exists, name: built, path: '**/*.o'}
              - {type: baseline, name: no-worse, baseline_file: gold.jsonl}
            """,
        "builds/make.sh": f"touch {plugin.root}/ran\n",
        "results/old/prompt.md": "No case.\n",
    }
    for path, text in files.items():
        plugin.write(f"kit/evals/{path}", text)

    cases = imported(plugin, "kit")

    assert {name: case.get("tier") for name, case in cases.items()} == {
        "fires": None,
        "answers": None,
        "builds": "draft",
    }
    fires, answers, builds = cases["fires"], cases["answers"], cases["builds"]
    assert (fires["skill"], fires["should_trigger"]) == ("deploy", ["Ship it."])
    assert (fires["plugins"], fires["workspace"]) == (["kit"], "empty")
    assert "max_turns" in fires["notes"]
    assert (answers["prompt"], answers["trials"]) == ("How do I ship?", 2)
    assert answers["expected_trajectory"] == [
        {"tool": "Skill", "args": {"skill": {"matches": "(^|:)deploy$"}}}
    ]
    assert answers["assertions"] == ["It names the steps."]
    assert answers["expected_response_matches"] == ["(?i)stag(e|ing)"]
    assert builds["setup"] == "bash ./kit/evals/builds/make.sh"
    assert builds["changed"] == ["/**/*.o"]
    assert builds["expected_trajectory"][0]["args"] == {"command": {"matches": r"make\s+all"}}
    assert builds["forbidden_trajectory"] == ["WebFetch"]
    assert all(word in builds["notes"] for word in ("gold.jsonl", "EVAL_X", "Bash(make *)"))
    assert not (plugin.root / "ran").exists()
