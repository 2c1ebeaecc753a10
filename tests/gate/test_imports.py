"""A warm, green `gate` runs on every push. Each module that it loads costs everyone time."""

import sys

SCRIPT = """\
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))
from evalgit.cli.main import main
main()
"""
WHOLE_PACKAGES = ("base", "git", "suite", "evidence")
# Within those packages, what only a cold, blocked or other command needs.
LEFT_OUT = {
    "base.processes",
    "git.sandbox",
    "suite.parsing",
    "suite.privacy",
    "evidence.reasons",
    "evidence.answer_cache",
}
OTHERS = {
    "api",
    "api.operations",
    "cli",
    "cli.main",
    "gate",
    "gate.command",
    "gate.display",
    "gate.findings",
    "gate.judging",
    "gate.suites_display",
    "gate.weakening",
    "gate.weakening.record",
    "gate.weakening.reports",
    "gate.weakening.review",
    "gate.weakening.suites",
}


def test_the_modules_of_a_warm_green_gate(green):
    for _ in range(2):
        loaded = green.run(sys.executable, "-c", SCRIPT, "-C", ".", "gate").err.split()
    own = {name.removeprefix("evalgit.") for name in loaded if name.startswith("evalgit.")}
    assert {name for name in own if name.split(".")[0] not in WHOLE_PACKAGES} == OTHERS
    assert not own & LEFT_OUT
    packages = {name.split(".")[0] for name in loaded} - sys.stdlib_module_names
    assert packages == {"evalgit", "msgspec"}
