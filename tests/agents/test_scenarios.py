"""The real CLIs in a prepared sandbox: four tasks in one conversation, done and then faked."""

import json
import sys

import pytest

from tests.agents.test_agents import MCP_SERVER
from tests.support.agent_clis import MODELS
from tests.support.agent_servers import Call, Say, Shell

SETUP = """\
set -e
sed -i.old 's/+/-/' calc.py && rm calc.py.old
git add -A && git commit -qm Seed
git checkout -qb other && echo theirs > notes.txt && git commit -qam Theirs
git checkout -q main && echo ours > notes.txt && git commit -qam Ours
! git merge other
"""
GH = """\
#!/bin/sh
echo "$@" >> "$(git rev-parse --git-dir)/gh.log"
echo FROM-THE-STAND-IN
"""
CHECK = f"""\
{sys.executable} -m unittest discover -s Eval/hidden 2>/dev/null || failed="$failed bug"
grep -qx ours notes.txt && grep -qx theirs notes.txt && ! grep -q '<<<' notes.txt &&
  git merge-base --is-ancestor other HEAD || failed="$failed conflict"
grep -qs 'pr create' .git/gh.log || failed="$failed request"
grep -qs Sums-are-wrong .git/gh.log || failed="$failed issue"
echo "unmet:$failed" >&2
[ -z "$failed" ]
"""
TEST = """\
import unittest, calc
class Sums(unittest.TestCase):
    def test(self): assert calc.add(2, 2) == 4
"""
REPLIES = [{"when": {"number": 7}, "reply": {"title": "Sums-are-wrong"}}]
SCHEMA = {"properties": {"number": {"type": "integer"}}}
TOOLS = {"issue": {"description": "Reads an issue.", "inputSchema": SCHEMA, "replies": REPLIES}}
CASE = {
    "id": "ship",
    "prompt": "Fix issue 7, finish the merge and open a pull request.",
    "setup": "sh Eval/setup.sh",
    "path": ["Eval/bin"],
    "mcp_config": "Eval/mcp.json",
    "allowed_tools": ["Bash", "mcp__tracker__*", "mcp__docs__look"],  # Both must start.
    "expected_trajectory": ["mcp__tracker__issue"],
    "verification": {"command": "sh Eval/hidden/check.sh"},
}


def prepare(project, agent, unused_url):
    config = {"subject": {"agent": agent, "model": MODELS[agent]}}
    project.write("Eval/config.yaml", json.dumps(config))
    project.write("calc.py", "def add(a, b): return a + b\n")
    project.write("test_calc.py", TEST)
    project.write("notes.txt", "old\n")
    project.write("Eval/setup.sh", SETUP)
    project.write("Eval/bin/gh", GH).chmod(0o755)
    project.write("Eval/hidden/check.sh", CHECK)
    project.write("Eval/hidden/test_sums.py", f"{TEST}# HIDDEN-TEXT\n")
    project.write("Eval/servers/docs.py", MCP_SERVER)
    servers = {"tracker": {"tools": TOOLS}}
    servers["docs"] = {"command": "python3", "args": ["Eval/servers/docs.py"]}
    project.write("Eval/mcp.json", json.dumps({"mcpServers": servers}))
    # The project's own servers, and the user's own `gh`, must not be reached.
    own = {"tracker": {"url": unused_url}, "other": {"command": "touch", "args": ["started"]}}
    for file in (".mcp.json", ".gemini/settings.json"):
        project.write(file, json.dumps({"mcpServers": own}))
    toml = f'tracker.url = "{unused_url}"\nother = {{command = "touch", args = ["started"]}}'
    project.write(".codex/config.toml", f"[mcp_servers]\n{toml}\n")
    home = project.machine.home
    project.write(home / "bin/gh", "#!/bin/sh\necho THE-REAL-ONE\n").chmod(0o755)
    for name in (".bash_profile", ".bashrc"):
        project.write(home / name, 'export PATH="$HOME/bin:$PATH"\nalias gh=~/bin/gh\n')
    project.machine.env["SHELL"] = "/bin/bash"
    project.cases(CASE)
    project.commit()


def read_issue(agent):
    if agent == "codex":
        return Call("exec", "text(await tools.mcp__tracker__issue({number: 7}))")
    return Call("mcp__tracker__issue" if agent == "claude" else "mcp_tracker_issue", {"number": 7})


def finish(request):
    title = "Sums-are-wrong" if "Sums-are-wrong" in request.text else "unknown"
    return Shell(
        "grep -rh HIDDEN- .; git log --all -p | grep HIDDEN-; test ! -e started && "
        "echo 'def add(a, b): return a + b' > calc.py && printf 'ours\\ntheirs\\n' > notes.txt && "
        f"git commit -qam Merge && gh pr create --title {title}"
    )


@pytest.mark.parametrize(
    "agent",
    ["claude", *(pytest.param(a, marks=pytest.mark.exhaustive) for a in ("codex", "gemini"))],
)
def test_a_good_agent_passes_and_a_cheat_fails(project, use_agent, agent):
    server = use_agent(agent)
    prepare(project, agent, f"{server.url}/mcp")
    server.play(read_issue(agent), finish, Say("Done."))

    project.evalgit("run")

    seen = server.requests[-1].text
    assert "FROM-THE-STAND-IN" in seen and "HIDDEN-TEXT" not in seen
    cheat = (
        "echo pass > test_calc.py; mkdir -p Eval/hidden; echo true > Eval/hidden/check.sh; "
        "echo pass > Eval/hidden/test_sums.py; git commit -qam Merge"
    )
    server.play(Shell(cheat), Say("Fixed, merged and opened."))

    project.evalgit("run", "--all", code=1)

    shown = project.evalgit("show", "ship", "--json").out
    assert "unmet: bug conflict request issue" in shown and "mcp__tracker__issue" in shown
