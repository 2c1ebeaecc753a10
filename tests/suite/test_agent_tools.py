"""Admission of the tools that a case names, which depends on its subject."""

import pytest

from tests.suite.loading import ASKS
from tests.support.memory import assess


def faults(agent, **fields):
    subject = {"agent": agent, "model": "m"} if agent else {"command": "bot"}
    [case] = assess([ASKS | {"id": "a", **fields}], {"a.md": "a"}, {"subject": subject}).cases
    return [problem.message for problem in case.problems]


@pytest.mark.parametrize(
    ("allowed", "remedy"),
    [
        (["Bash(git *)", "Bash(npm test:*)", "Edit"], "[Bash, Edit]"),
        (["Bash(git add", "git commit)", "Write"], "[Bash, Write]"),
        (["Bash, Edit"], "[Bash, Edit]"),
        (["Edit", ""], "[Edit]"),
    ],
)
def test_an_agent_is_allowed_whole_tools(allowed, remedy):
    [fault] = faults("claude", allowed_tools=allowed)
    assert f"write `allowed_tools: {remedy}`" in fault
    assert faults(None, allowed_tools=allowed) == []


@pytest.mark.parametrize(
    ("agent", "step", "remedy"),
    [
        ("claude", "git push --force", "write `Bash git push --force`"),
        ("codex", "Shell rm", "starts with one of Bash, Edit"),
        ("claude", "MultiEdit|NotebookEdit a.py", "recorded as `Edit`"),
        ("claude", "AskUserQuestion", "a tool in `allowed_tools`"),
        ("claude", "ExitPlanMode", "correct the name or remove the step"),
        ("gemini", "run_shell_command rm", "recorded as `Bash`"),
        ("codex", "apply_patch", "recorded as `Edit|Write`"),
        ("claude", "mcp__db", "mcp__SERVER__TOOL"),
        ("gemini", "mcp_db_drop", "mcp__SERVER__TOOL"),
    ],
)
def test_a_ban_that_no_call_of_an_agent_could_break_is_refused(agent, step, remedy):
    [fault] = faults(agent, forbidden_trajectory=[step])
    assert remedy in fault
    assert faults(None, forbidden_trajectory=[step]) == []


def test_tools_that_can_be_called_are_admitted():
    steps = ["bash rm", "glob", "Edit|MultiEdit a.py", "mcp__db__drop", "AskUserQuestion"]
    allowed = ["AskUserQuestion", "mcp__db__*", "*"]
    assert faults("claude", forbidden_trajectory=steps, allowed_tools=allowed) == []
    assert faults("gemini", forbidden_trajectory=["enter_plan_mode"]) == []


def test_the_refusal_names_the_file_and_the_line(project):
    project.write("Eval/config.yaml", "subject: {agent: claude, model: m}\n")
    case = "id: a\nprompt: Hi\nexpected_trajectory: Bash\nallowed_tools: ['Bash(git *)']\n"
    project.write("Eval/cases/a.yaml", case)
    said = project.evalgit("validate", code=1).text
    assert "Eval/cases/a.yaml:1" in said
    assert "`allowed_tools: [Bash]`" in said
