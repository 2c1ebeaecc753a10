"""The demo's story, played with the real commands."""

import os
import shlex
import subprocess

from evalgit.base.errors import BLOCKED, FINE, EvalgitError
from evalgit.base.files import read_bytes, write_atomically
from evalgit.base.terminal import command, launcher, say
from evalgit.setup.starter import scratch, shop


def play(folder: str | None) -> None:
    root = scratch.claim_folder(folder)
    scratch.create_repository(root, shop.FILES, "Add the support bot")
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
        self._environment = scratch.environment()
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
            env=self._environment,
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
