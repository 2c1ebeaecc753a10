"""The loop that the hooks enforce, played through real `git push`."""

import re


def suggested(done, subcommand):
    """The evalgit command that a message tells the person to type, exactly as printed."""
    word = r"(?:'[^'\n]*'|[^\s`']+)"
    start = rf"(?:{word} -P -m evalgit|'[^'\n]*/evalgit'|[^\s`']*evalgit)"
    found = re.search(rf"{start} {subcommand}\b[^`\n]*", done.text)
    assert found, done.text
    return found[0]


def play_the_loop(project):
    """From committed, passing evidence: push, edit, be blocked, do as told, push."""
    remote = project.add_remote()

    def pushed():
        return project.git("--git-dir", remote, "rev-parse", "main").out.strip()

    project.git("push", "origin", "main", timeout=600)
    green = project.head()
    assert pushed() == green

    project.append("rules.md", "Gift cards never expire.\n")
    project.commit("Add a rule")
    blocked = project.git("push", "origin", "main", code=1)
    assert "rules.md" in blocked.text
    assert pushed() == green

    project.run("sh", "-c", suggested(blocked, "run"))
    project.commit("Record evals")
    project.git("push", "origin", "main")
    assert pushed() == project.head() != green
    return blocked
