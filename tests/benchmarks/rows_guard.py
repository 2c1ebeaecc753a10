"""The agent guard, on calls that it allows."""

import json

CALLS = {
    "shell": ("Bash", {"command": "git status && pytest -q tests | tail -5 > out.txt"}),
    "edit": ("Edit", {"file_path": "rules.md", "old_string": "30", "new_string": "60"}),
}


def measure(bench):
    project = bench.machine.project("guard").with_shop()
    for label, (tool, given) in CALLS.items():
        call = json.dumps({"cwd": str(project.root), "tool_name": tool, "tool_input": given})
        argv = ("evalgit", "hook", "guard")
        name = f"hook guard, {label} call"
        timing = bench.row_beside_no_op(name, 0.3, project, *argv, stdin=call, runs=15)
        assert not timing.output, timing.output
