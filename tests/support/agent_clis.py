"""The real agent CLIs, installed from npm, each pointed at a loopback model server.

server = use_agent("codex")  # `codex` is now on the machine's PATH, and talks to `server`
server.play(Shell("ls"), Say("Done."))
project.run(*headless("codex", project.root), stdin="Look around.")
"""

import hashlib
import json
import shutil
import sysconfig
from contextlib import ExitStack

import pytest

from tests.support.agent_servers import ModelServer
from tests.support.installs import installed_once, npm_install, with_node

PACKAGES = (
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.4",
    "@google/gemini-cli@0.72.0",
)
MODELS = {"claude": "claude-sonnet-5-6", "codex": "gpt-6.3-astra", "gemini": "gemini-2.5-flash"}
RULES_FILES = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}
AGENTS = tuple(MODELS)

_CODEX_CONFIG = """\
model_provider = "loopback"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false }}

[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
env_key = "LOOPBACK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


@pytest.fixture(scope="session")
def node_environment(outer_environment):
    return with_node(outer_environment, oldest=(20,))  # Gemini CLI needs that.


@pytest.fixture(scope="session")
def agent_programs(node_environment):
    return install_agents(node_environment)


def install_agents(node_environment):
    """The folder with `claude`, `codex` and `gemini`, kept between test runs."""
    key = hashlib.sha256(repr((PACKAGES, sysconfig.get_platform())).encode()).hexdigest()[:12]
    folder = installed_once(
        f"agents-{key}", lambda to: npm_install(to, node_environment, *PACKAGES)
    )
    return folder / "node_modules/.bin"


@pytest.fixture
def use_agent(machine, agent_programs, node_environment):
    """A function that sets the machine up for one CLI and returns that CLI's server."""
    with ExitStack() as servers:

        def use(agent):
            server = servers.enter_context(ModelServer(agent))
            point_at(server, machine)
            programs = machine.folder / f"{agent}-bin"
            programs.mkdir()
            (programs / agent).symlink_to(agent_programs / agent)
            (programs / "node").symlink_to(shutil.which("node", path=node_environment["PATH"]))
            machine.env["PATH"] = f"{programs}:{machine.env['PATH']}"
            return server

        yield use


def point_at(server, machine):
    """Write the user's own settings for a CLI: this server, no telemetry, no updates."""
    folder = machine.home / f".{server.agent}"
    folder.mkdir(exist_ok=True)
    if server.agent == "claude":
        switches = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
        switches += ("DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING")
        machine.env |= dict.fromkeys(switches, "1")
        machine.env |= {"ANTHROPIC_BASE_URL": server.url, "CLAUDE_CODE_MAX_RETRIES": "0"}
    elif server.agent == "codex":
        (folder / "config.toml").write_text(_CODEX_CONFIG.format(url=server.url))
        machine.env["LOOPBACK_API_KEY"] = "dummy"
    else:
        (folder / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
        machine.env |= {"GOOGLE_GEMINI_BASE_URL": server.url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}


def headless(agent, root):
    """The arguments that run a CLI in `root` with its hooks and tools; the prompt goes on stdin."""
    options = {
        "claude": [
            *("-p", "--output-format", "stream-json", "--verbose"),
            *("--permission-mode", "dontAsk", "--allowedTools", "Bash,Read,Edit,Write"),
        ],
        "codex": [
            *("exec", "--json", "-s", "workspace-write", "--dangerously-bypass-hook-trust"),
            *("-c", f'projects={{{json.dumps(str(root))}={{trust_level="trusted"}}}}'),
        ],
        "gemini": ["-o", "stream-json", "--approval-mode", "yolo"],
    }
    return [agent, *options[agent], "--model", MODELS[agent]]
