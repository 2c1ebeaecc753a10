import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgit.base.errors import TrialError
from evalgit.base.processes import Processes, Stopped
from evalgit.git.repository import Repository
from evalgit.git.sandbox import Sandboxes, scratch_folder
from evalgit.git.snapshot import Snapshot
from evalgit.suite.layout import is_withheld
from tests.support.project import Project


def sandboxes_of(project):
    return Sandboxes(Snapshot.of_worktree(Repository(str(project.root))), Processes(), is_withheld)


@pytest.fixture
def enter(machine):
    """Make a sandbox of a project, check that it is clean, and give it as a project."""
    opened = []

    def make(project):
        opened.append(sandboxes_of(project))
        inside = Project(machine, opened[-1].make().root)
        inside.git("diff-index", "--quiet", "HEAD")
        assert inside.git("status", "--porcelain", "--ignored").out == ""
        inside.git("fsck", "--strict")
        return inside

    yield make
    for sandboxes in opened:
        sandboxes.close()


def tracked(project):
    return set(project.git("ls-files", "-z").out.split("\0")[:-1])


def test_it_holds_the_working_tree_and_nothing_of_evalgit_or_the_past(green, enter):
    green.add_remote()
    green.write(".gitignore", "*.log\n")
    green.write("forced.log", "tracked though ignored")
    green.git("add", "-f", "forced.log")
    green.write("secret.log", "ignored")
    green.write("rules.md", "edited")
    green.write("Eval/fixtures/run.sh", "#!/bin/sh\n").chmod(0o755)
    green.write("Eval/golden_set.private.yaml", "30 days")
    (green.root / "bot.py").unlink()
    inside = enter(green)
    assert tracked(inside) == {".gitignore", "forced.log", "rules.md", "Eval/fixtures/run.sh"}
    assert inside.read("rules.md") == "edited"
    inside.run("./Eval/fixtures/run.sh")
    assert inside.git("rev-list", "--all", "--count").out == "1\n"
    assert inside.git("remote", "get-url", "origin").out.startswith(f"{inside.root}/.git/")
    objects = inside.git("cat-file", "--batch-all-objects", "--batch").out
    assert "edited" in objects and "30 days" not in objects
    inside.run("grep", "-rF", green.root, ".", code=1)


def test_origin_is_level_with_main_and_a_push_stays_in_the_sandbox(shop, enter):
    shop.add_remote()
    before = shop.git("ls-remote", "origin").out
    inside = enter(shop)
    inside.write("new", "x")
    inside.commit()
    assert inside.git("diff", "--name-only", "origin/HEAD").out == "new\n"
    inside.git("worktree", "add", "-b", "topic", "linked")
    inside.git("-C", "linked", "push", "-u", "origin", "topic")
    inside.git("push")
    inside.git("pull")
    assert inside.git("diff", "origin/main").out == ""
    assert "refs/heads/topic" in inside.git("ls-remote", "origin").out
    assert shop.git("ls-remote", "origin").out == before


def test_backups_of_case_files_stay_out(shop, enter):
    backups = ("golden_set.yaml~", "golden_set.yaml.orig", ".golden_set.private.yaml.swp")
    for name in (*backups, "cases/a/#b.yml#", "fixtures/app.yaml.orig"):
        shop.write(f"Eval/{name}", "30 days")
    assert tracked(enter(shop)) == {"bot.py", "rules.md", "Eval/fixtures/app.yaml.orig"}


def test_an_agent_can_commit_whatever_the_users_git_config(shop, machine, enter):
    shop.write("../hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    config = f"[commit]\ngpgSign = true\n[core]\nhooksPath = {machine.folder}/hooks\n"
    (machine.home / ".gitconfig").write_text(config)
    inside = enter(shop)
    inside.write("new", "x")
    inside.commit()
    assert inside.git("log", "-1", "--format=%an").out == "evalgit sandbox\n"


def test_filtered_files_are_as_checked_out(project, enter):
    project.git("config", "filter.up.clean", "tr A-Z a-z")
    project.git("config", "filter.up.smudge", "tr a-z A-Z")
    project.write(".gitattributes", "*.up filter=up\n*.bat text eol=crlf\n")
    project.write("a.up", b"LOUD\n")
    project.write("a.bat", b"one\r\n")
    project.commit()
    inside = enter(project)
    assert (inside.read("a.up"), inside.read("a.bat")) == ("LOUD\n", "one\r\n")


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_repository_formats(machine, project, enter, option):
    if project.git("init", option, machine.folder / "probe", code=None).code:
        pytest.skip(f"this git has no {option}")
    assert tracked(enter(machine.project("other", option).with_shop())) == {"bot.py", "rules.md"}


def test_odd_names_and_an_empty_project(project, enter):
    assert tracked(enter(project)) == set()
    names = ["a b/é\n.md", "-x", os.fsdecode(b"caf\xe9"), "back\\slash", "a.b", "a/b"]
    for name in names:
        project.write(name, "x")
    inside = enter(project)
    assert [inside.read(name) for name in names] == ["x"] * len(names)


def test_submodules_become_plain_files(machine, shop, enter):
    library = machine.project("library")
    library.write("skill.md", "shared")
    library.commit()
    shop.git("submodule", "add", library.root, "vendor/lib")
    shop.write("vendor/lib/untracked", "x")
    inside = enter(shop)
    assert os.listdir(inside.root / "vendor/lib") == ["skill.md"]
    assert "vendor/lib/skill.md" in tracked(inside)


def test_only_links_that_stay_inside_are_kept(shop, enter):
    links = {
        "AGENTS.md": "rules.md",
        "here": ".",
        "cases": "Eval/golden_set.yaml",
        "absolute": shop.root / "rules.md",
        "elsewhere": shop.root.parent,
        "withheld": shop.root / "Eval/golden_set.yaml",
        "around": "../../project/Eval",
        "chained": "here/..",
    }
    for name, target in links.items():
        (shop.root / name).symlink_to(target)
    inside = enter(shop)
    assert tracked(inside) & links.keys() == {"AGENTS.md", "here", "cases", "absolute"}
    assert os.readlink(inside.root / "absolute") == "rules.md"
    assert os.readlink(inside.root / "AGENTS.md") == "rules.md"
    assert not (inside.root / "cases").exists()


TARGETS = st.lists(st.sampled_from(["..", ".", "a", "b", "d", "project"]), min_size=1, max_size=4)


@settings(max_examples=20)
@given(st.dictionaries(st.sampled_from(["a", "b", "d/a", "d/b"]), TARGETS.map("/".join)))
@pytest.mark.slow
def test_no_link_leads_out(machine, links):
    project = machine.project(os.urandom(4).hex())
    project.write("d/file", "x")
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    sandboxes = sandboxes_of(project)
    root = Path(sandboxes.make().root)
    for name in links:
        if (root / name).exists():
            assert (root / name).resolve().is_relative_to(root)
    sandboxes.close()


def test_trials_share_nothing_and_only_the_kept_one_stays(shop, machine):
    sandboxes = sandboxes_of(shop)
    with ThreadPoolExecutor(4) as pool:
        kept, removed, *others = pool.map(lambda _: sandboxes.make(), range(4))
    assert all(p.stat().st_nlink == 1 for p in Path(kept.root).rglob("*") if p.is_file())
    assert os.listdir(kept.scratch) == []
    Path(kept.root, "rules.md").write_text("changed")
    Path(kept.scratch, "token").write_text("dummy")
    for sandbox in (*others, sandboxes.make()):
        assert Path(sandbox.root, "rules.md").read_text() == shop.read("rules.md")
    Path(removed.root, "link").symlink_to(shop.root)
    Path(removed.root, ".git").chmod(0)
    Path(removed.root).chmod(0o500)
    removed.remove()
    assert not os.path.exists(removed.root) and (shop.root / "rules.md").exists()
    assert kept.keep() == kept.root
    kept.remove()
    sandboxes.close()
    assert list(machine.tmp.glob("*/*")) == [Path(kept.root)]
    with pytest.raises(Stopped):
        sandboxes.make()


def test_a_sparse_checkout_is_an_error(shop, machine):
    shop.write("far/away.md", "x")
    shop.commit()
    shop.git("sparse-checkout", "set", "Eval")
    with pytest.raises(TrialError, match=r"far/away\.md .* sparse checkout"):
        sandboxes_of(shop).make()
    assert os.listdir(machine.tmp) == []


def test_a_temp_folder_inside_the_repository_is_not_used(shop, enter, monkeypatch):
    (shop.root / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(shop.root / "tmp"))
    assert not enter(shop).root.is_relative_to(shop.root)
    with scratch_folder(Processes()) as folder:
        assert os.listdir(folder) == [] and not Path(folder).is_relative_to(shop.root)
    assert not os.path.exists(folder)


OPENING = """
import sys
from evalgit.git.repository import Repository
from evalgit.git.sandbox import Sandboxes
from evalgit.git.snapshot import Snapshot
from evalgit.suite.layout import is_withheld
from evalgit.base.processes import Deadline, Processes
processes = Processes()
sandboxes = Sandboxes(Snapshot.of_worktree(Repository()), processes, is_withheld)
"""


def test_a_failed_write_is_an_error_and_leaves_nothing(shop, machine):
    shop.write("large", os.urandom(1 << 17))
    script = f"""{OPENING}
import resource
from evalgit.base.errors import TrialError
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
try:
    sandboxes.make()
except TrialError as error:
    print(error)
"""
    assert "File too large" in shop.run(sys.executable, "-c", script).out
    assert os.listdir(machine.tmp) == []


def test_kill_9_leaves_no_child_and_no_sandbox(shop, machine):
    script = f"""{OPENING}
kept = sandboxes.make().keep()
child = processes.start(["sh", "-c", "sleep 60 & echo $!; wait"], sandboxes.make().root)
print(child.read_line(Deadline(60)).decode(), kept, flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=shop.root, **pipes) as run:
        grandchild, kept = run.stdout.readline().split()
        assert len(os.listdir(machine.tmp)) == 3 and is_running(grandchild)
        run.send_signal(signal.SIGKILL)
    for _ in range(1000):
        if len(os.listdir(machine.tmp)) == 1 and not is_running(grandchild):
            break
        time.sleep(0.02)
    assert list(machine.tmp.glob("*/*")) == [Path(kept)]
    assert not is_running(grandchild)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")
