"""`sessions list` on 1,000 transcripts totalling 1 GB, mostly tool output."""

import json
import shutil

from tests.support.agent_clis import AGENTS
from tests.support.transcripts import CORRECTED, agent, person, tool, write_transcript

TRANSCRIPTS = 1000
OUTPUT = 'src/shop.py:12:    return refund(order, reason="late")  # within 30 days\n' * 130
TURN = (person("Find where refunds are made."), *[tool("grep -rn refund")] * 10, agent("Here."))


def measure(bench):
    project = bench.machine.project("sessions")
    home = bench.folder / "transcripts"
    size = 0
    for number in range(TRANSCRIPTS):
        source = AGENTS[number % len(AGENTS)]
        script = (*TURN * 10, *CORRECTED)
        path = write_transcript(
            home, source, project.root, *script, name=f"s{number}", output=OUTPUT
        )
        size += path.stat().st_size

    def forget():
        shutil.rmtree(project.root / ".git/evalgit", ignore_errors=True)

    command = ("evalgit", "sessions", "list", "--json")
    for label, before in (("at first", forget), ("again", None)):
        timing = bench.time(project, *command, before=before, runs=3, env={"HOME": str(home)})
        assert sum(s["corrected"] for s in json.loads(timing.output)["sessions"]) == TRANSCRIPTS
        bench.row(f"sessions list, {TRANSCRIPTS:,} files, {size / 1e9:.1f} GB, {label}", timing)
    shutil.rmtree(home)
