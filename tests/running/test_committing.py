"""`run --commit` at a project's start, in the middle of git's work, and with no key."""

import json

import pytest

from tests.support.project import SHOP_BOT, SHOP_CASES, SHOP_CONFIG, SHOP_RULES


def test_the_first_commit_takes_the_config_and_names_only_what_differs(project):
    project.write("bot.py", SHOP_BOT)
    project.write("rules.md", SHOP_RULES)
    project.commit()
    project.write("Eval/config.yaml", SHOP_CONFIG)
    project.write("Eval/golden_set.yaml", SHOP_CASES)
    for name in (".gitignore", "cases.schema.json", "config.schema.json", "notes.txt"):
        project.write(f"Eval/{name}", "{}\n")

    done = project.evalgit("run", "--commit")

    assert "Record evals: green 2/2" in done.err and "uncommitted" not in done.err
    assert project.git("status", "--porcelain").out == "?? Eval/notes.txt\n"

    project.replace("Eval/config.yaml", "[rules.md]", "[rules.md, Eval/notes.txt]")
    assert project.evalgit("run", "--commit").err.endswith("before you push: Eval/notes.txt\n")


def diverge(shop):
    """Two branches, each with its own last line in the rules."""
    shop.git("branch", "other")
    for branch in ("other", "main"):
        shop.git("checkout", "-q", branch)
        shop.append("rules.md", f"From {branch}.\n")
        shop.commit(f"Work on {branch}")


@pytest.mark.parametrize(
    "start", ["merge other", "rebase other", "rebase --apply other", "cherry-pick other"]
)
@pytest.mark.two_variants
def test_during_a_conflict_the_next_step_finishes_it_with_the_evidence(shop, start):
    diverge(shop)
    shop.git(*start.split(), code=1)
    shop.write("rules.md", f"{SHOP_RULES}From both.\n")
    shop.git("add", "rules.md")
    head = shop.head()

    said = shop.evalgit("run", "--commit", code=2).err

    assert shop.head() == head and "fatal" not in said
    assert shop.git("diff", "--cached", "--name-only").out == "rules.md\n"
    advice = said.partition(", run: ")[2]
    assert advice.endswith(f"git {start.split()[0]} --continue\n")
    shop.run("sh", "-c", advice, cwd="Eval", env={"GIT_EDITOR": "true"})
    assert shop.git("status", "--porcelain", "--branch").out == "## main\n"
    shop.evalgit("gate")


def test_a_rebase_can_record_each_commit(shop):
    diverge(shop)
    shop.git("rebase", "--exec", "evalgit run --commit", "HEAD~")
    assert shop.git("log", "-1", "--format=%s").out == "Record evals: green 2/2\n"


def test_errors_alone_are_never_committed(shop):
    subject = {"provider": "openai", "model": "m", "base_url": "http://127.0.0.1:9/v1"}
    shop.write("Eval/config.yaml", json.dumps({"subject": {**subject, "api_key_env": "NO_KEY"}}))
    head = shop.head()

    said = shop.evalgit("run", "--commit", code=1).text

    assert shop.head() == head
    assert all(way in said for way in ("NO_KEY", "run --free --commit", "gate.warn_only"))

    [errors] = shop.reports()
    shop.write("Eval/config.yaml", SHOP_CONFIG)
    shop.evalgit("run", "--commit")
    assert shop.git("status", "--porcelain").out == f"?? Eval/EvalHistory/{errors.name}\n"
