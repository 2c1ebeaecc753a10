"""Whether a subject or judge could start. Nothing is started or imported to find out."""

import os
import re
import shlex

from evalgit.agents.agent import driver_for
from evalgit.base.diagnosis import Findings, note, ok, problem
from evalgit.base.errors import UnavailableError
from evalgit.responders.base import find_program, usual_interpreter
from evalgit.responders.providers import access
from evalgit.running.choose import payer
from evalgit.suite import layout
from evalgit.suite.config import Responder

_SHELL_WORDS = "cd . : source exec export set eval read if for while case command umask ulimit trap"
_SCRIPT = re.compile(r"[\w./-]+\.(py|sh|js|mjs|ts|rb)")
_CORRECT = f"Install it, or correct {layout.CONFIG}."


def check(root: str, role: str, settings: Responder | None) -> Findings:
    if not settings or not settings.kind:
        advice = (
            f"Set `{role}.command`, `.python`, `.http`, `.provider` or `.agent` in {layout.CONFIG}."
        )
        yield problem("not-configured", f"cases need `{role}`, which is not configured", advice)
        return
    found = [*_program(root, role, settings), *_key(root, role, settings)]
    yield from found
    if not any(each.level == "problem" or each.check == "program" for each in found):
        pays = payer(settings, root)
        yield ok("responder", f"{role}: configured" + (f"; paid by {pays}" if pays else ""))


def _program(root: str, role: str, settings: Responder) -> Findings:
    if settings.command:
        yield from _shell_command(root, role, settings.command)
    elif settings.python:
        if not find_program(root, name := settings.interpreter or usual_interpreter(root)):
            yield problem("program", f"{role}: cannot find the interpreter `{name}`", _CORRECT)
        else:
            yield note("module", f"{role}: only a run can tell whether `{settings.python}` imports")
    elif settings.agent and not find_program(root, name := settings.executable or settings.agent):
        yield problem("program", f"{role}: cannot find the program `{name}`", _CORRECT)


def _shell_command(root: str, role: str, text: str) -> Findings:
    try:
        program, *rest = shlex.split(text, comments=True)
    except ValueError:
        program, rest = "", []
    if program in _SHELL_WORDS.split() or not re.fullmatch(r"[\w ./~+-]+", program):
        yield note("program", f"{role}: only a shell can tell what its command starts")
    elif not find_program(root, program):
        yield problem("program", f"{role}: cannot find or execute `{program}`", _CORRECT)
    elif rest and _SCRIPT.fullmatch(rest[0]) and not os.path.exists(os.path.join(root, rest[0])):
        yield problem("program", f"{role}: there is no file {rest[0]}", _CORRECT)


def _key(root: str, role: str, settings: Responder) -> Findings:
    advice = "Set the key, or log in, in the shell that runs the evals."
    try:
        if settings.provider:
            access.payer(settings)
        elif settings.http:
            access.whose_headers(settings)
        elif settings.agent and (pays := driver_for(settings, root).payer()).startswith("nobody"):
            yield problem("key", f"{role}: {pays.partition(': ')[2]}", advice)
    except UnavailableError as error:
        yield problem("key", f"{role}: {error}", advice)
