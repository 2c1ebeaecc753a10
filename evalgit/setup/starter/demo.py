"""The demo's story, played with the real commands, apart from the user's own git set-up."""

import os
import shlex
import subprocess
import sys
import tempfile

import pygit2

from evalgit.base.errors import BLOCKED, FINE, EvalgitError
from evalgit.base.files import read_bytes, write_atomically
from evalgit.base.terminal import command, launcher, say
from evalgit.git.creation import new_repository
from evalgit.setup.starter import shop

_REMOTE = "remote.git"
# In the repository's own config, so that they still hold when the user explores it.
_SETTINGS = {
    "push.gpgSign": "false",
    "push.default": "simple",
    "branch.main.remote": "origin",
    "branch.main.merge": "refs/heads/main",
}


def play(folder: str | None) -> None:
    root = _claim_folder(folder)
    _create_repository(root)
    _tell(_Stage(root))
    say()
    say("The repository is yours to explore:", "bold")
    say(f"  cd {shlex.quote(root)}")
    say(f"  {command('status')}")
    say("To start on your own project, run this in it:", "bold")
    say(f"  {command('init')}")


def _tell(stage: "_Stage") -> None:
    say(f"A support bot answers from the rules in {shop.RULES_FILE}. Two cases test it.")

    stage.scene("Run the cases, commit the report, push.")
    stage.type("evalgit install", quiet=True)
    stage.type("evalgit run --commit")
    stage.type("git push -q")

    stage.scene("Someone rewords a rule. The report is now stale, so the push is blocked.")
    stage.edit(shop.FIRST_RULE, shop.BROKEN_RULE)
    stage.commit("Make returns sound friendlier")
    stage.type("git push -q", BLOCKED, naming=shop.RULES_FILE)

    stage.scene("Run the cases again. The new wording broke an answer.")
    stage.type("evalgit run --commit", BLOCKED, naming="30 days")

    stage.scene("Fix the rule and run again. The push goes through.")
    stage.edit(shop.BROKEN_RULE, shop.FIXED_RULE)
    stage.commit("Restore the return window")
    stage.type("evalgit run --commit")
    stage.type("git push -q")

    stage.scene("The history shows each change and how it scored.")
    stage.type("git log --oneline")


class _Stage:
    def __init__(self, root: str) -> None:
        self._root = root
        self._scenes = 0

    def scene(self, title: str) -> None:
        self._scenes += 1
        say()
        say(f"{self._scenes}. {title}", "bold")

    def edit(self, old: str, new: str) -> None:
        path = os.path.join(self._root, shop.RULES_FILE)
        write_atomically(path, read_bytes(path).replace(old.encode(), new.encode()), sync=False)
        say(f"   {shop.RULES_FILE}")
        say(f"   - {old}", "red")
        say(f"   + {new}", "green")

    def commit(self, message: str) -> None:
        self.type(f"git commit -qam {shlex.quote(message)}")

    def type(self, line: str, code: int = FINE, *, naming: str = "", quiet: bool = False) -> None:
        """Show and run a line, and stop the story if it does not end as the story says."""
        say(f"   $ {line}", "cyan")
        done = subprocess.run(
            f'evalgit() {{ command {shlex.join(launcher())} "$@"; }}; {line}',
            shell=True,
            cwd=self._root,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = os.fsdecode(done.stdout)
        as_told = done.returncode == code and naming in output
        if not (quiet and as_told):
            for printed in filter(str.strip, output.splitlines()):
                say(f"     {printed}")
        if not as_told:
            expected = f"exit {code}" + (f" and a mention of `{naming}`" if naming else "")
            raise EvalgitError(
                f"the demo stopped in {self._root}: `{line}` gave exit {done.returncode}, "
                f"where the story expects {expected}"
            )


def _claim_folder(folder: str | None) -> str:
    """The absolute path of an empty folder: this one, or a new temporary one."""
    if folder is None:
        return tempfile.mkdtemp(prefix="evalgit-demo-")
    root = os.path.realpath(folder)
    if os.path.lexists(root) and (not os.path.isdir(root) or os.listdir(root)):
        raise EvalgitError(f"{root} is in use; the demo needs a new or empty folder")
    os.makedirs(root, exist_ok=True)
    return root


def _create_repository(root: str) -> None:
    """A repository with the shop as its first commit, and its empty bare remote."""
    for path, text in {**shop.FILES, ".gitignore": f"/{_REMOTE}/\n"}.items():
        write_atomically(os.path.join(root, path), text.encode(), sync=False)
    try:
        repo = new_repository(root, "demo")
        repo.remotes.create("origin", f"./{_REMOTE}")
        for name, value in _SETTINGS.items():
            repo.config[name] = value
        remote = pygit2.init_repository(os.path.join(root, _REMOTE), True, initial_head="main")
        remote.config["core.hooksPath"] = "hooks"
    except (pygit2.GitError, UnicodeError) as error:
        raise EvalgitError(f"cannot make a repository in {root}: {error}") from None
    repo.index.add_all()
    repo.index.write()
    author = repo.default_signature
    repo.create_commit("HEAD", author, author, "Add the support bot\n", repo.index.write_tree(), [])


def _environment() -> dict[str, str]:
    """The user's environment without their git settings, and with this Python first on PATH."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        "PYTHONUNBUFFERED": "1",  # Keeps stdout and stderr in order in one pipe.
    }
