"""The replay benchmark counts what a small history is known to demand."""

import pytest

from tests.benchmarks.replay.history import History
from tests.benchmarks.rows_replay import Replay

SKILL = "---\nname: {0}\ndescription: Use it to {0}.\n---\nDo it well.\n"


@pytest.mark.parametrize(
    ("names_skills", "described"), [pytest.param(False, 5, marks=pytest.mark.exhaustive), (True, 2)]
)
@pytest.mark.slow
def test_each_change_costs_the_cases_that_saw_it(project, machine, names_skills, described):
    project.write("CLAUDE.md", "# Style\n\nBe brief.\n")
    project.write("app.py", "")
    for name in ("ship", "test"):
        project.write(f".claude/skills/{name}/SKILL.md", SKILL.format(name))
    project.commit()
    project.append(".claude/skills/ship/SKILL.md", "Twice.\n")  # Its two cases.
    project.commit()
    project.write("notes.txt", "Nothing reads this.\n")
    project.commit()
    project.write("app.py", "DAYS = 14\n")  # All five.
    project.commit()
    project.replace(".claude/skills/test/SKILL.md", "Use it", "Load it")
    project.commit()
    replay = Replay(machine.project("replay"), machine.evalgit, names_skills=names_skills)
    cases = 2 + 5 + described
    assert replay.count(History(project.root, None, 4)) == (cases, 2 * cases)
