"""A project that is itself a plugin of Claude Code."""

import json
import re

from tests.support.agent_clis import MODELS
from tests.support.agent_servers import Call, Read, Say, Shell
from tests.support.agent_trees import bound_paths, plant, skill

USED, OF_HOOK, UNUSED = (f"skills/{name}/SKILL.md" for name in ("deploy", "intro", "rollback"))
GUIDE = "skills/deploy/guide.md"


def read_guide(request):
    base = re.search(r"Base directory for this skill: ([^\s\\]+)", request.text)[1]
    return Read(f"{base}/guide.md")


def test_it_can_be_changed_and_only_what_was_used_is_bound(project, use_agent):
    server = use_agent("claude")
    plant(project, {path: skill(path.split("/")[1]) for path in (USED, OF_HOOK, UNUSED)})
    plant(project, {GUIDE: "MARK"})
    project.write(".claude-plugin/plugin.json", '{"name": "kit"}')
    project.write("a.txt", "old\n")
    command = 'cd "$CLAUDE_PLUGIN_ROOT"/skills/intro && cat SKILL.md'
    hook = {"type": "command", "command": command, "shell": "bash"}
    project.write("hooks/hooks.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    subject = {"agent": "claude", "model": MODELS["claude"], "plugins": ["."]}
    project.write("Eval/config.yaml", json.dumps({"subject": subject}))
    case = {"id": "a", "prompt": "Go.", "allowed_tools": ["Bash", "Edit"]}
    steps = [{"tool": "Read", "args": {"file_path": GUIDE}}]
    project.cases({**case, "changed": ["a.txt", "b.txt"], "expected_trajectory": steps})
    project.commit()
    edit = Call("Edit", {"file_path": "a.txt", "old_string": "old", "new_string": "new"})
    load = Call("Skill", {"skill": "kit:deploy"})
    server.play(load, read_guide, Read("a.txt"), edit, Shell("echo new > b.txt"), Say("Done."))

    project.evalgit("run")

    assert bound_paths(project, [USED, OF_HOOK, UNUSED, GUIDE]) == {USED, OF_HOOK, GUIDE}
