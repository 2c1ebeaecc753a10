"""One trial's sandbox, from `setup` to the last check."""

import copy
import os

from evalgit.base.errors import TrialError
from evalgit.base.processes import Finished, Processes, describe_ending, describe_exit
from evalgit.checks.workspace import Folder
from evalgit.evidence.harness import Layers
from evalgit.evidence.used import Reads
from evalgit.git.backstage import Backstage
from evalgit.git.changes import Start
from evalgit.git.creation import forgetting
from evalgit.git.sandbox import Sandbox
from evalgit.responders.base import Place
from evalgit.running.copy import importing_from

SETUP_SECONDS = 600.0
_LISTINGS = (
    ("log", "--all", "--reflog", "--root", "-m", "--format=", "--name-only", "--no-renames"),
    ("ls-files", "--full-name"),
)


class Scene(Folder):
    def __init__(self, sandbox: Sandbox, processes: Processes, checkout: str) -> None:
        layers = sandbox.contents
        assert isinstance(layers, Layers)
        env = importing_from(sandbox, checkout, processes.environment)
        super().__init__(sandbox.root, processes, env, sandbox.top, Start(sandbox))
        self.sandbox = sandbox
        self._layers = layers
        self._checkout = checkout
        self._environment = env
        self._env = self._with_path([f"{self.root}/{each}" for each in layers.stage.path])
        self._backstage = Backstage(sandbox, layers.backstage)
        self._stand_ins = Backstage(sandbox, layers.backstage.intersection(layers.stand_ins))
        self._reads = self.reads_of_setup = Reads()

    def prepare(self, setup: str | None) -> None:
        if not setup:
            return
        # Your own git settings, such as `merge.conflictStyle`, must not shape the start.
        env = {**(self._env or {}), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        try:
            with self._backstage_of(setup).laid(), self._backstage.ignored():
                done = self._processes.shell(setup, self.root, SETUP_SECONDS, env=env)
        except TrialError as error:
            raise error.within("`setup`") from None
        if done.code:
            public = f"`setup` {describe_ending(done)}"
            fault = TrialError(f"`setup` {describe_exit(done)}", public=public)
            fault.quoted = done.stdout + done.stderr
            raise fault
        self._forget_replaced_start({**env, "PATH": self._environment.get("PATH", os.defpath)})
        self._note_program()
        # An agent's start marks its skills unread again.
        self._reads = self.reads_of_setup = self.reads()
        self._require_hidden(env)
        assert self._start
        self._start.mark()

    def shell(self, command: str, timeout: float) -> Finished:
        self.changes()
        self._note_program()
        with self._backstage_of(command).laid():
            return super().shell(command, timeout)

    def place(self) -> Place:
        """For a subject that is a command or a function."""
        from evalgit.agents.stand_ins import StandIns

        self._note_program()
        processes = copy.copy(self._processes)  # Its children are still the run's.
        processes.environment = self._with_path([*StandIns(self.sandbox).path])
        return Place(self.root, processes, (self._top, self._checkout))

    def reads(self) -> Reads:
        """Of all that has run here so far."""
        from evalgit.agents.observing import sandbox_reads

        hidden = Reads(dict.fromkeys(sorted(self._backstage.read), "read"))
        return self._reads | sandbox_reads(self.sandbox) | hidden

    def _backstage_of(self, command: str) -> Backstage:
        return self._backstage if self._layers.is_given_eval(command) else self._stand_ins

    def _note_program(self) -> None:
        self._reads |= Reads(searched={self._layers.top: "a command may list files"})

    def _with_path(self, folders: list[str]) -> dict[str, str]:
        rest = self._environment.get("PATH", os.defpath)
        return {**self._environment, "PATH": os.pathsep.join([*folders, rest])}

    def _forget_replaced_start(self, env: dict[str, str]) -> None:
        """The reflog and the packs would still show the fix to a seeded bug."""
        script = forgetting(self.sandbox.built.commit)
        done = self._processes.shell(script, self.root, SETUP_SECONDS, env=env)
        if done.code:
            raise TrialError.quoting("cannot remove the commit that `setup` replaced", done.stderr)

    def _require_hidden(self, env: dict[str, str]) -> None:
        hidden = set(map(self.sandbox.source.to_top, self._layers.backstage))
        for listing in _LISTINGS if hidden else ():
            line = " ".join(("git", *listing, "-z -- Eval"))
            names = self._processes.shell(line, self.root, SETUP_SECONDS, env=env).stdout
            if shown := hidden.intersection(name.lstrip("\n") for name in names.split("\0")):
                raise TrialError.plain(
                    f"`setup` put {min(shown)} in git, where the subject could read it; "
                    "leave Eval/ out, or name the file in `inputs`"
                )
