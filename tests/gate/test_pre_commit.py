import pytest

from tests.support.hooked import hooked, obey  # noqa: F401
from tests.support.subjects import case

pytestmark = pytest.mark.usefixtures("hooked")

CASES = "Eval/golden_set.yaml"
PRIVATE = "Eval/golden_set.private.yaml"
KEY = "AKIA" + "Q" * 16


def refused(project, *arguments):
    done = project.git("commit", "-m", "Try", *arguments, code=1, cwd="sub")
    assert "commit refused" in done.err
    return done


def test_a_stale_report_does_not_stop_a_commit(green):
    green.append("rules.md", "More.\n")
    green.git("add", "rules.md")
    assert "rules.md" in green.evalgit("hook", "pre-commit", "--gate", code=1).text
    green.commit()


@pytest.mark.parametrize("how", [[], ["-a"], [f"../{CASES}"]])
def test_an_edited_case_is_refused_until_stamped(green, how):
    green.replace(CASES, "a jacket", "a scarf")
    if not how:
        green.git("add", CASES)
    done = refused(green, *how)
    assert "refund was edited after it was stamped" in done.err
    obey(green, done)
    green.git("commit", "-m", "Again", *how, cwd="sub")


def test_only_what_is_being_committed_counts(green):
    green.replace(CASES, "a jacket", "a scarf")
    green.git("commit", "--allow-empty", "-m", "Not staged")
    green.git("add", CASES)
    green.append("rules.md", "More.\n")
    green.git("commit", "-m", "Another path", "rules.md")


def test_the_remedy_for_a_new_case_stages_nothing_private(green):
    green.cases(case("new"), path="Eval/cases/new.yaml")
    green.cases(case("hush"), path=PRIVATE)
    green.git("add", "Eval/cases")
    done = refused(green)
    assert "new has no stamp" in done.err
    obey(green, done)
    green.git("commit", "-m", "Again")
    assert "hush" not in green.git("log", "-p").out


def test_a_case_without_teeth_is_refused(green):
    green.cases({"id": "soft", "verification": {"command": "true"}}, path="Eval/cases/a.yaml")
    green.git("add", "-A")
    assert "soft: teeth" in refused(green).err


def test_an_editors_copy_of_the_private_set_is_not_staged(green):
    green.cases(case("hush"), path=PRIVATE)
    green.evalgit("validate", "--stamp")
    for name in (".{}.swp", "#{}#", "{}~"):
        green.write(f"Eval/{name.format('golden_set.private.yaml')}", "hush")
    green.git("add", "-A")
    assert "private" not in green.git("ls-files").out


@pytest.mark.parametrize(
    "path", [PRIVATE, "Eval/private/a b.json", "Eval/.golden_set.private.yaml.swp"]
)
def test_a_private_file_is_refused_and_kept(green, path):
    green.cases(case("hush"), path=path)
    green.git("add", "-f", path)
    obey(green, refused(green, "-a"))
    assert "hush" in green.read(path) and path not in green.git("ls-files").out


@pytest.mark.parametrize("path", [CASES, "Eval/config.yaml"])
def test_a_secret_is_refused_and_not_repeated(green, path):
    green.append(path, f"# {KEY}\n")
    done = refused(green, "-a")
    assert f"{path}:" in done.err and "AWS key" in done.err and KEY not in done.err
    green.replace(path, KEY, "gone")
    obey(green, done)
    green.git("commit", "-m", "Again")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"notes":""', f'"notes":"{KEY}"', "AWS key"), ('"cases"', "", "unreadable")],
)
def test_an_unfit_new_report_is_refused(green, old, new, cause):
    green.write("Eval/EvalHistory/new.json", green.reports()[0].read_text().replace(old, new))
    green.git("add", "-A")
    done = refused(green)
    assert cause in done.err
    obey(green, done)
    assert green.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("how", ["-a", "../Eval"])
def test_an_edited_report_is_refused(green, how):
    green.replace(green.reports()[0], "manual", "other")
    done = refused(green, how)
    assert "was edited" in done.err
    obey(green, done)
    assert green.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("hook", ["pre-commit", "pre-push"])
def test_hooks_only_read_and_load_nothing_heavy(green, machine, hook):
    green.replace(CASES, "a jacket", "a scarf")
    green.git("commit", "-am", "Unstamped", "--no-verify")
    green.append("rules.md", "Unstaged.\n")

    def disk():
        files = (path for path in green.root.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if "/.git/evalgit/" not in str(path)}

    before, calls = disk(), machine.calls()
    line = f"refs/heads/main {green.head()} refs/heads/main {'0' * 40}\n"
    done = green.evalgit("hook", hook, stdin=line, code=1, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {row.split("|")[-1].strip() for row in done.err.splitlines()}
    assert "msgspec" in loaded and loaded.isdisjoint({"click", "rich", "pygit2", "boto3"})
    assert disk() == before and machine.calls() == calls
