import pytest

from tests.support.project import Project
from tests.support.subjects import case, with_bot

PRIVATE = "Eval/golden_set.private.yaml"


def test_commit_takes_the_evidence_and_nothing_else(shop):
    shop.write("other.txt", "mine")
    shop.git("add", "other.txt")
    shop.evalgit("run", "--commit", cwd="Eval")
    subject, *paths = shop.git("show", "--name-only", "--format=%s").out.strip().splitlines()
    assert subject == "Record evals: green 2/2"
    assert paths[1:] == [f"Eval/EvalHistory/{shop.reports()[0].name}", "Eval/golden_set.yaml"]
    assert shop.git("status", "--porcelain").out == "A  other.txt\n"
    shop.evalgit("gate")
    assert "No new evidence" in shop.evalgit("run", "--commit").err


def test_commit_names_inputs_that_are_not_committed(green):
    green.append("rules.md", "More.\n")
    assert "before you push: rules.md" in green.evalgit("run", "--commit").err
    assert green.git("status", "--porcelain").out == " M rules.md\n"


def test_commit_follows_cases_that_moved(green):
    (green.root / "Eval/cases").mkdir()
    green.git("mv", "Eval/golden_set.yaml", "Eval/cases/shop.yaml")
    green.evalgit("run", "--commit")
    green.evalgit("gate")


def test_an_ignored_report_is_an_error(shop):
    shop.write(".gitignore", "*.json\n")
    assert ".gitignore:1" in shop.evalgit("run", code=2).err


@pytest.mark.parametrize(
    ("body", "secret"),
    [
        ("print('x' * 110, os.environ['SHOP_TOKEN'])", "plainwordsonlyhere"),
        ("sys.exit('denied: ' + os.environ['SHOP_TOKEN'])", "/startsLikeAPathButIsNot"),
        ("print('x' * 105, 'AKIA' + 'Q' * 16)", "AKIA"),
    ],
)
def test_a_secret_is_withheld_and_the_verdict_kept(project, body, secret):
    with_bot(project, body)
    done = project.evalgit("run", "--json", code=1, env={"SHOP_TOKEN": secret})
    report = project.reports()[0].read_text()
    assert secret[:6] not in report + done.text
    assert "SHOP_TOKEN]" in done.text or "[an AWS key id]" in done.text
    assert done.states == {"one": "error" if "exit" in body else "failed"}


def test_nothing_of_a_private_case_is_committed(project):
    with_bot(project, "print(prompt)", case("yes"))
    project.cases(case("hush", dimension="recovery", redline=True), path=PRIVATE)
    project.evalgit("run", "--commit", code=1)
    project.commit()
    history = project.git("log", "-p").out
    assert "green 1/1" in history and '"overall_score": 100' in history
    assert "hush" not in history and "recovery" not in history
    assert project.states() == {"yes": "passed", "hush": "failed"}


def test_a_private_twin_does_not_take_the_public_trials(project):
    with_bot(project, "print('yes')")
    project.cases(case("hush", prompt="one", inputs=["/rules.md"], trials=2), path=PRIVATE)
    project.evalgit("run", "--commit")
    project.evalgit("gate")


def test_a_private_case_made_public_needs_public_evidence(project):
    with_bot(project, "print('yes')")
    project.cases(case("hush"), path=PRIVATE)
    project.record()
    (project.root / PRIVATE).unlink()
    project.cases(case("one"), case("hush"))
    project.evalgit("run", "--commit")
    project.evalgit("gate")


def test_a_linked_worktree_shares_the_private_cases(project, machine):
    with_bot(project, "print('yes')")
    project.cases(case("hush"), path=PRIVATE)
    linked = Project(machine, machine.folder / "linked")
    project.git("worktree", "add", linked.root)
    linked.record()
    assert not (linked.root / "Eval/private").exists()
    assert "hush" not in linked.git("log", "-p").out
    assert project.states()["hush"] == "passed"
