"""What a digest holds of an agent's files. Scheme 1 also held those that load only when used."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgit.evidence import scheme_1
from evalgit.evidence.assessment import Assessment
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot

CASE = {"id": "a", "prompt": "Hi", "assertions": ["It greets"]}


def configure(project, agent, inputs="[/app.py]"):
    subject = f"agent: {agent}, model: m" if agent else "command: cat"
    config = f"subject: {{{subject}, inputs: {inputs}}}\njudge: {{agent: claude, model: j}}\n"
    project.write("Eval/config.yaml", config)
    project.write("app.py", "")
    project.cases(CASE)


def binding(snapshot, scheme):
    judged = Assessment(snapshot)
    binder = scheme_1.Binder(judged.admission) if scheme == 1 else judged.binder
    return binder.bind(judged.cases[0].entry)


def inputs(project, scheme=2):
    """The case's inputs beyond app.py: the same on disk and committed, cold and from the cache."""
    repo = Repository(str(project.root))
    bindings = [binding(Snapshot.of_worktree(repo), scheme)]
    repo.cache.save()
    project.commit()
    committed = Snapshot.of_commit(Repository(str(project.root)), project.head())
    bindings.append(binding(committed, scheme))
    assert bindings[0].digest == bindings[1].digest
    return {path for each in bindings[0].sets for path in each.files} - {"app.py"}


def write(project, *paths):
    for path in paths:
        project.write(path, "text")
    return set(paths)


def hook(command):
    return json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}})


OWN = {
    "claude": ["CLAUDE.md", "a/b/CLAUDE.md", "AGENTS.md", "a/.claude/skills/s/x.py", ".mcp.json"],
    "codex": ["AGENTS.md", "a/AGENTS.override.md", ".codex/rules/r.rules", ".agents/skills/s/x"],
    "gemini": ["a/GEMINI.md", ".gemini/commands/c.toml", ".agents/skills/s/x", ".geminiignore"],
    None: [],
}


@pytest.mark.parametrize("agent", OWN)
def test_a_subject_has_its_own_clis_files_and_a_judge_none(project, agent):
    configure(project, agent)
    write(project, "README.md", "NOT_CLAUDE.md", *(path for each in OWN.values() for path in each))
    assert inputs(project, scheme=1) == set(OWN[agent])


def test_an_exclusion_does_not_hide_the_rules(project):
    configure(project, "claude", "[/app.py, '!*.md']")
    assert write(project, "CLAUDE.md") == inputs(project)


def test_imports_are_followed_and_count_from_when_they_exist(project):
    configure(project, "claude")
    project.write(
        "CLAUDE.md", b"\xef\xbb\xbf@docs/a.md\r\nSee @later.txt, @src and me@other.md\r\n"
    )
    project.write("docs/a.md", "@../CLAUDE.md _@b\\ c.md_ @../../out @/etc/hosts @~/x @a\0b")
    project.write(".claude/commands/c.md", "Review @notes/[id].md and @Eval/golden_set.yaml")
    write(project, "docs/b c.md", "other.md", "src/main.py", "notes/[id].md", "notes/i.md")
    expected = {"CLAUDE.md", "docs/a.md", "docs/b c.md", ".claude/commands/c.md", "notes/[id].md"}
    assert inputs(project, scheme=1) == expected
    assert write(project, "later.txt") | expected == inputs(project, scheme=1)


def test_links_and_submodules_on_the_way_count(machine, project):
    configure(project, "claude")
    library = machine.project("library")
    write(library, "style.md")
    library.commit()
    project.git("submodule", "add", library.root, "lib")
    project.write("shared/settings.json", hook("sh check.sh"))
    project.write("shared/rules/r.md", "@../../lib/style.md @../../alias.md")
    (project.root / ".claude").symlink_to("shared")
    (project.root / "alias.md").symlink_to("real.md")
    expected = {".claude", "shared/settings.json", "shared/rules/r.md", "lib", "alias.md"}
    assert write(project, "check.sh", "real.md") | expected == inputs(project)


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("claude", ".claude/settings.json", hook('"$CLAUDE_PROJECT_DIR"/tools/x.py src/')),
        ("claude", ".claude/settings.json", hook("${CLAUDE_PROJECT_DIR:-.}/tools/x.py")),
        ("claude", ".claude/settings.json", hook("for f in tools/*.py; do $f; done")),
        ("claude", ".mcp.json", '{"mcpServers": {"s": {"command": "uv", "args": ["tools/x.py"]}}}'),
        ("claude", ".claude/agents/a.md", "---\nhooks:\n  - command: ./tools/x.py\n---\n"),
        ("codex", ".codex/hooks.json", hook('"$(git rev-parse --show-toplevel)/tools/x.py"')),
        ("codex", ".codex/config.toml", 'model_instructions_file = "../tools/x.py"'),
        ("codex", ".codex/config.toml", 'project_doc_fallback_filenames = ["x.py"]'),
        ("gemini", ".gemini/settings.json", "\ufeff" + hook("cd tools && python x.py")),
        ("gemini", ".gemini/settings.json", '{"u": "a://b", // c\n"context":{"fileName":"x.py"}}'),
    ],
)
def test_files_that_the_settings_name(project, agent, path, text):
    configure(project, agent)
    project.write(path, text)
    write(project, "tools/x.py", "tools/unnamed.txt", "src/main.py")
    assert inputs(project, scheme=1) == {path, "tools/x.py"}


def test_a_configured_rules_file_has_imports_too(project):
    configure(project, "gemini")
    project.write(".gemini/settings.json", '{"context": {"fileName": ["TEAM.txt"]}}')
    project.write("api/TEAM.txt", "@./more.md")
    assert write(project, "api/more.md") < inputs(project, scheme=1)


ODD = st.text("@/.\\*[]!:$ \n\0é\ud800a", max_size=12)


@settings(max_examples=25)
@given(ODD, st.sampled_from(["command", "fileName", "x_file"]), st.booleans())
@pytest.mark.slow
def test_odd_or_broken_settings_never_stop_the_gate(project, text, key, broken):
    configure(project, "gemini")
    project.write(".gemini/settings.json", json.dumps({key: text})[broken:])
    project.write("GEMINI.md", f"@{text}".encode(errors="surrogatepass"))
    assert inputs(project) >= {".gemini/settings.json", "GEMINI.md"}
