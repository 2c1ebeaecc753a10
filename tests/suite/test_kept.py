import pytest

from evalgit.base.errors import EvalgitError
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite import private_copies
from evalgit.suite.layout import PRIVATE_SET
from evalgit.suite.loading import load_suite
from tests.support.shops import add_shop


def case(name, word="days"):
    return f"  - id: {name}\n    verification: {{file: rules.md, grep: {word}}}\n"


def repo(project):
    return Repository(str(project.root))


def private_ids(project):
    entries = load_suite(Snapshot.of_worktree(repo(project)), private=True).entries
    return [name for name, entry in entries.items() if entry.private]


def private_files(project):
    paths = [project.root / PRIVATE_SET, *(project.root / "Eval/private").rglob("*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture
def secret(shop):
    shop.write(PRIVATE_SET, f"# Mine.\ncases:\n{case('one')}{case('two', 'goods')}")
    assert private_ids(shop) == ["one", "two"]
    return shop


def test_git_clean_loses_nothing_and_no_push_goes_by(green):
    green.add_remote()
    green.evalgit("install")
    green.write(PRIVATE_SET, f"cases:\n{case('one')}")
    for path in ("discarded.json", "sessions/a.score.json", "harvested/a"):
        green.write(f"Eval/private/{path}", "[]")
    green.evalgit("run")
    before = private_files(green)
    assert len(before) == 5
    green.git("clean", "-fdxq")
    green.run("rm", "-r", ".git/evalgit")
    assert "evalgit case restore" in green.git("push", "origin", "main", code=1).err
    assert "evalgit case restore" in green.evalgit("gate").err
    green.evalgit("case", "add", stdin=f"cases:\n{case('new', 'goods')}", code=2)
    assert not private_files(green)
    green.evalgit("case", "restore")
    assert private_files(green) == before
    assert (green.root / ".git/evalgit-kept/private").stat().st_mode & 0o077 == 0
    green.git("push", "origin", "main")


def test_a_hand_edit_is_kept_by_a_hook_that_reads_only_public_cases(secret):
    secret.append(PRIVATE_SET, case("three", "free"))
    secret.evalgit("hook", "pre-commit", code=None)
    secret.git("clean", "-fdxq")
    private_copies.restore(repo(secret))
    assert private_ids(secret) == ["one", "two", "three"]


@pytest.mark.parametrize("text", ["", "cases: []", f"cases:\n{case('new', 'free')}"])
def test_a_set_that_is_emptied_or_started_anew_keeps_its_copy(secret, text):
    secret.write(PRIVATE_SET, text)
    for _ in range(2):
        with pytest.raises(EvalgitError, match="case restore"):
            private_ids(secret)
    assert private_copies.restore(repo(secret)) == [PRIVATE_SET]
    assert private_ids(secret) == ["one", "two", *["new"] * ("new" in text)]
    assert secret.read(PRIVATE_SET).startswith("# Mine.")


def test_a_set_that_does_not_load_leaves_the_copy_alone(secret):
    secret.write(PRIVATE_SET, "cases: [")
    with pytest.raises(EvalgitError, match=f"{PRIVATE_SET}:"):
        private_ids(secret)
    secret.git("clean", "-fdxq")
    private_copies.restore(repo(secret))
    assert private_ids(secret) == ["one", "two"]


def test_a_removal_can_be_meant(secret):
    secret.write(PRIVATE_SET, f"cases:\n{case('one')}")
    assert private_ids(secret) == ["one"]
    (secret.root / PRIVATE_SET).unlink()
    assert PRIVATE_SET in secret.evalgit("case", "forget").out
    assert private_ids(secret) == [] == private_copies.restore(repo(secret))


def test_the_last_case_may_be_promoted_or_discarded(secret):
    secret.replace(PRIVATE_SET, "id: two\n", "id: two\n    tier: draft\n")
    secret.evalgit("case", "promote", "one")
    assert not secret.evalgit("case", "discard", "two").err
    assert private_ids(secret) == []


def test_a_missing_report_stops_a_linked_worktree_too_but_a_score_does_not(secret):
    report, score = "Eval/private/EvalHistory/a.json", "Eval/private/sessions/a.score.json"
    files = [secret.write(path, "{}") for path in (score, report)]
    secret.git("worktree", "add", "-q", "../linked")
    linked = Repository(str(secret.root / "../linked"))
    private_copies.require_whole(linked)
    files[0].unlink()
    private_copies.require_whole(linked)
    files[1].unlink()
    with pytest.raises(EvalgitError, match=report):
        private_copies.require_whole(linked)
    assert private_copies.restore(linked) == [report, score]


@pytest.mark.parametrize("old", ["svc", "."])
def test_private_cases_that_a_move_leaves_behind_are_missed_and_restored(project, old):
    add_shop(project, old)
    add_shop(project, "web")
    project.commit()
    project.write(f"{old}/{PRIVATE_SET}", f"cases:\n{case('one')}")

    def load(folder):
        return load_suite(Snapshot.of_worktree(repo(project).at(folder)), private=True).entries

    assert "one" in load("svc/" * (old == "svc"))
    add_shop(project, "api")
    project.git("add", "api")
    project.git("rm", "-q", f"{old}/Eval/config.yaml", f"{old}/Eval/golden_set.yaml")
    project.git("commit", "-qm", "Move")
    assert "one" not in load("web/")
    with pytest.raises(EvalgitError, match="api case restore"):
        load("api/")
    private_copies.restore(repo(project).at("api/"))
    assert "one" in load("api/")
