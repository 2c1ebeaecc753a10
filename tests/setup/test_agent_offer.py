import pytest
import yaml


def install(machine, *names):
    """An environment with dummy CLIs, each of which leaves a mark if it is run."""
    folder = machine.folder / "bin"
    folder.mkdir()
    for name in names:
        (folder / name).write_text('#!/bin/sh\ntouch "$HOME/started"\n')
        (folder / name).chmod(0o755)
    keys = {name: None for name in machine.env if "KEY" in name}
    return {"PATH": f"{folder}:{machine.env['PATH']}", **keys}


@pytest.mark.parametrize(
    ("installed", "rules", "chosen"),
    [
        (["claude", "codex", "gemini"], ["GEMINI.md"], "gemini"),
        (["claude", "codex"], ["AGENTS.md", "api/CLAUDE.md"], "codex"),
        (["claude", "codex"], ["AGENTS.md", "CLAUDE.md"], "claude"),
        (["codex"], ["CLAUDE.md"], "codex"),
    ],
)
def test_the_cli_is_offered_and_never_started(machine, project, installed, rules, chosen):
    env = install(machine, *installed)
    for path in rules:
        project.write(path, f"Never push {path} to main.\n")
    assert f"{chosen} is on your PATH" in project.evalgit("init", env=env).out
    config = yaml.safe_load(project.read("Eval/config.yaml"))
    assert config["subject"]["agent"] == config["judge"]["agent"] == chosen
    assert config["subject"]["model"] != config["judge"]["model"]
    assert config["trials"] == "auto"
    assert set(project.evalgit("run", "--json", env=env).states.values()) == {"passed"}
    assert not (machine.home / "started").exists()


@pytest.mark.parametrize("folders", [["."], ["plugins/a, b", "plugins/c"]])
def test_the_projects_plugins_are_loaded(machine, project, folders):
    project.write("AGENTS.md", "Never push to main.\n")
    for folder in (*folders, "node_modules/other"):
        project.write(f"{folder}/.claude-plugin/plugin.json", '{"name": "kit"}')

    project.evalgit("init", env=install(machine, "claude", "codex"))

    subject = yaml.safe_load(project.read("Eval/config.yaml"))["subject"]
    assert (subject["agent"], subject["plugins"]) == ("claude", folders)


def test_with_no_cli_there_is_no_agent(project):
    project.write("CLAUDE.md", "Never push to main.\n")
    project.evalgit("init")
    assert yaml.safe_load(project.read("Eval/config.yaml")) == {"subject": None}


def test_a_kept_config_stays_and_the_agents_own_files_need_no_inputs(machine, project):
    config = "subject: {agent: codex, model: m, inputs: [/src/]}\n"
    project.write("Eval/config.yaml", config)
    project.write("AGENTS.md", "Never push to main.\n")
    said = project.evalgit("init", env=install(machine, "claude")).text
    assert project.read("Eval/config.yaml") == config
    assert "PATH" not in said and "do not cover" not in said
