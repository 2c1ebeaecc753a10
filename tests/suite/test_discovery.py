"""Where suites are, and that a suite's place changes nothing about it."""

import threading

from hypothesis import given
from hypothesis import strategies as st

from evalgit.base.processes import Processes
from evalgit.base.terminal import command
from evalgit.evidence.assessment import Assessment
from evalgit.git.repository import Repository
from evalgit.git.sandbox import Sandboxes
from evalgit.git.snapshot import Snapshot
from evalgit.running.copy import scratch_copy
from evalgit.suite.discovery import enclosing_suite, find_suites, withheld_in
from evalgit.suite.loading import load_suite
from evalgit.suite.refs import Refs, select_inputs
from tests.support.project import Project

CASES = "cases: [{id: a, prompt: Hi, expected_response_contains: [hello]}]\n"
NESTED = "apps/[id]/"
_PART = st.sampled_from(["a", "b", "apps", "[id]", "link", "x.md", "*", "**", "*.md", "?", "."])
_PATTERN = st.builds(
    lambda start, parts, end: start + "/".join(parts) + end,
    st.sampled_from(["", "", "/", "./", "!", "!/"]),
    st.lists(_PART, max_size=3),
    st.sampled_from(["", "", "/"]),
)


def worktree(project):
    return Snapshot.of_worktree(Repository(str(project.root)))


def folders(snapshot):
    return [suite.repo.folder for suite in find_suites(snapshot)]


def test_a_nested_suite_selects_and_digests_as_the_same_files_at_the_top(machine):
    flat, mono = machine.project("flat"), machine.project("mono")
    for outside in ("x.md", "a/x.md", "apps/x.md", "apps/i/x.md", "apps/i/a/x.md"):
        mono.write(outside, "outside")
    for project in (flat, Project(machine, mono.root / NESTED)):
        for path in ("x.md", "a/x.md", "a/b/x.md", "b/a", "apps/x.md", "[id]/x.md"):
            project.write(path, path)
        (project.root / "link").symlink_to("a")
        (project.root / "b/link").symlink_to("../a/b")
        project.with_shop()
    pairs = []
    for view in (Snapshot.of_worktree, lambda repo: Snapshot.of_commit(repo, "HEAD")):
        top, nested = Repository(str(flat.root)), Repository(str(mono.root)).at(NESTED)
        assert Assessment(view(top)).code_digest == Assessment(view(nested)).code_digest
        pairs.append((view, top, nested))

    @given(st.lists(_PATTERN, min_size=1, max_size=3), st.sampled_from(pairs))
    def same(patterns, pair):
        one, other = map(pair[0], pair[1:])
        assert select_inputs(one, patterns) == select_inputs(other, patterns)
        assert one.select(patterns) == other.select(patterns)
        assert Refs(one).files_of(patterns) == Refs(other).files_of(patterns)

    same()


def test_suites_are_told_from_test_data(project):
    for folder in ("", "svc/", "svc/Eval/fixtures/", "tests/one/", "tests/real/"):
        project.write(f"{folder}Eval/golden_set.yaml", CASES)
    project.write("lang/Eval/Main.hs", "")
    project.write("Eval/config.yaml", "ignore_suites: [tests/, '!tests/real/']\n")
    project.commit()
    repo = Repository(str(project.root))
    for view in (worktree(project), Snapshot.of_index(repo), Snapshot.of_commit(repo, "HEAD")):
        assert folders(view) == ["", "svc/", "tests/real/"]
    assert enclosing_suite(repo, project.root / "svc/Eval/fixtures").folder == "svc/"
    assert enclosing_suite(repo, project.root / "tests/one").folder == ""
    (project.root / "Eval/golden_set.yaml").unlink()
    assert folders(worktree(project)) == ["svc/", "tests/real/"]


def test_the_files_of_other_suites_are_no_inputs_and_stay_out_of_sandboxes(project):
    for folder in ("", "svc/", "web/", "data/"):
        project.write(f"{folder}Eval/golden_set.yaml", CASES)
    project.write("Eval/config.yaml", "ignore_suites: [data/]\n")
    project.write("svc/rules.md", "Be kind.\n")
    project.write("lib/shared.md", "Be brief.\n")
    top, svc = worktree(project), worktree(project).at("svc/")
    held = {"data/Eval/golden_set.yaml", "lib/shared.md", "svc/rules.md"}
    assert select_inputs(top, ["/"]).keys() == held
    assert set(map(svc.repo.to_top, select_inputs(svc, ["../"]))) == held
    assert select_inputs(svc, ["/", "../lib/*.md"]).keys() == {"rules.md", "../lib/shared.md"}
    sandboxes = Sandboxes(svc, Processes(), withheld_in(svc.repo))
    sandbox = sandboxes.make()
    assert sandbox.root == f"{sandbox.top}/svc"
    assert Snapshot.of_worktree(Repository(sandbox.top)).below("").keys() == held
    sandboxes.close()
    with scratch_copy(svc, {"rules.md": b"Be rude.\n", "../lib/shared.md": None}) as copy:
        assert copy.snapshot.checked_out("rules.md") == b"Be rude.\n"
        assert not copy.snapshot.below("../lib")


def test_advice_leads_to_the_suite_of_its_own_thread(project, monkeypatch):
    repo, said = Repository(str(project.root)), []
    with repo.at("svc/").advising():
        other = threading.Thread(target=lambda: said.append(command("run")))
        other.start()
        other.join()
        assert command("run") == f"evalgit -C {project.root}/svc run"
    assert said == [command("run")] == ["evalgit run"]
    monkeypatch.setenv("CI", "true")
    with repo.at("svc/").advising():
        assert command("run") == "evalgit -C svc run"


def test_closing_saves_the_cache_and_tells_of_lost_private_files(project):
    project.write("svc/Eval/golden_set.yaml", CASES)
    private = project.write("svc/Eval/golden_set.private.yaml", CASES.replace("id: a", "id: b"))
    suite = worktree(project).at("svc/")
    load_suite(suite, private=True)
    private.unlink()
    [note] = suite.repo.close()
    assert "svc/Eval/golden_set.private.yaml" in note
    assert f"-C {project.root}/svc case restore" in note
    assert (project.root / ".git/evalgit/suites/svc/Eval/cases").exists()
