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
        timing = bench.time(project, "evalgit", "hook", "guard", stdin=call, runs=15)
        assert not timing.output, timing.output
        bench.row(f"hook guard, {label} call", timing, bench.no_op, 0.3)
