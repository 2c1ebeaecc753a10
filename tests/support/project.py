"""Scratch machines and repositories, driven through the real commands."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

from tests.support import direct_calls

# Always a new interpreter: for tests of imports, signals, limits and terminals.
EVALGIT = str(Path(sys.executable).with_name("evalgit"))
CHECKOUT = Path(__file__).resolve().parents[2]

GIT_CONFIG = """\
[user]
    name = Test
    email = test@example.invalid
[init]
    defaultBranch = main
[protocol "file"]
    allow = always
[core]
    fsync = none
[gc]
    auto = 0
[maintenance]
    auto = false
"""

# Answers with the rules that share a word with the prompt, and logs each call outside the tree.
SHOP_BOT = """\
import os, sys
prompt = sys.stdin.read()
with open(os.path.expanduser("~/calls"), "a") as log:
    log.write(prompt.replace("\\n", " ") + "\\n")
words = {word.strip("?.").lower() for word in prompt.split() if len(word) > 4}
rules = [line for line in open("rules.md") if words & set(line.lower().split())]
print("".join(rules) or "I do not know.")
"""
SHOP_RULES = "You may return goods within 30 days.\nStandard shipping is free.\n"
SHOP_CONFIG = "subject:\n  command: python3 bot.py\n  inputs: [rules.md]\n"
SHOP_CASES = """\
cases:
  - id: refund
    prompt: Can I return a jacket?
    expected_response_contains: [30 days]
  - id: shipping
    prompt: What does shipping cost?
    expected_response_contains: [free]
"""


class Done:
    """A finished command."""

    def __init__(self, process):
        self.code = process.returncode
        self.out = process.stdout
        self.err = process.stderr
        self.text = process.stdout + process.stderr

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def states(self):
        return {case["id"]: case["state"] for case in self.json["cases"]}

    @property
    def reasons(self):
        return {case["id"]: case["reason"] for case in self.json["cases"]}


class Machine:
    def __init__(self, folder, path, evalgit=EVALGIT):
        self.evalgit = str(evalgit)
        self.folder = folder
        self.home = folder / "home"
        self.tmp = folder / "tmp"
        self.home.mkdir()
        self.tmp.mkdir()
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "PATH": ":".join(map(str, path)),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "ANTHROPIC_API_KEY": "dummy",
            "OPENAI_API_KEY": "dummy",
            "GEMINI_API_KEY": "dummy",
        }

    def project(self, name="project", *init_options):
        project = Project(self, self.folder / name)
        project.root.mkdir()
        project.git("init", "-q", *init_options)
        return project

    def calls(self):
        """The prompts that the shop's subject has been asked."""
        log = self.home / "calls"
        return log.read_text().splitlines() if log.exists() else []


class Project:
    def __init__(self, machine, root):
        self.machine = machine
        self.root = Path(root)

    def environment(self, env=None):
        """The machine's environment with changes; None removes a variable."""
        merged = {**self.machine.env, **(env or {})}
        return {name: value for name, value in merged.items() if value is not None}

    def run(self, *argv, code=0, env=None, stdin="", cwd=".", timeout=120):
        """Run a program and check its exit code; `code=None` takes any."""
        process = direct_calls.run(
            [str(word) for word in argv],
            cwd=self.root / cwd,
            env=self.environment(env),
            input=stdin,
            timeout=timeout,
        )
        done = Done(process)
        assert "Traceback (most recent call last)" not in done.text, done.text
        assert code is None or done.code == code, f"exit {done.code} from {argv}:\n{done.text}"
        return done

    def evalgit(self, *arguments, **options):
        return self.run(self.machine.evalgit, *arguments, **options)

    def start(self, *arguments, env=None, **options):
        """Start evalgit without waiting for it."""
        return subprocess.Popen(
            [EVALGIT, *arguments],
            cwd=self.root,
            env=self.environment(env),
            text=True,
            **{
                "stdin": subprocess.DEVNULL,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.STDOUT,
                **options,
            },
        )

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options)

    def write(self, path, content):
        """Write bytes as they are, or text with its common indent removed."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        file.write_bytes(data)
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def append(self, path, text):
        self.write(path, (self.read(path) + text).encode())

    def replace(self, path, old, new):
        text = self.read(path)
        assert old in text
        self.write(path, text.replace(old, new).encode())

    def cases(self, *cases, path="Eval/golden_set.yaml"):
        """Write cases given as dictionaries."""
        self.write(path, json.dumps({"cases": cases}, indent=1, ensure_ascii=False).encode())

    def commit(self, message="Change", **options):
        self.git("add", "-A")
        return self.git("commit", "-q", "--allow-empty", "-m", message, **options)

    def head(self):
        return self.git("rev-parse", "HEAD").out.strip()

    def record(self, *arguments, code=0):
        """Run the evals and commit everything."""
        done = self.evalgit("run", *arguments, code=code)
        self.commit("Record evals")
        return done

    def states(self):
        return self.evalgit("status", "--json").states

    def reports(self):
        """The public reports, oldest first."""
        found = (self.root / "Eval/EvalHistory").glob("*.json")
        return sorted(found, key=lambda path: path.stat().st_mtime_ns)

    def add_remote(self, name="origin"):
        remote = self.machine.folder / f"{self.root.name}-{name}.git"
        object_format = self.git("rev-parse", "--show-object-format").out.strip()
        self.git("init", "-q", "--bare", f"--object-format={object_format}", remote)
        self.git("remote", "add", name, remote)
        return remote

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), self.machine.folder / name)
        return Project(self.machine, self.machine.folder / name)

    def with_shop(self):
        self.write("bot.py", SHOP_BOT)
        self.write("rules.md", SHOP_RULES)
        self.write("Eval/config.yaml", SHOP_CONFIG)
        self.write("Eval/golden_set.yaml", SHOP_CASES)
        self.commit("Open the shop")
        return self
