import os
import re
from hashlib import sha256

import pytest

from evalgit.evidence import scheme_1
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.digests import InputSet
from evalgit.evidence.named_files import support_patterns
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.suite.config import Responder
from tests.support.project import Project

CASES, CONFIG = "Eval/golden_set.yaml", "Eval/config.yaml"


def worktree(project):
    return Snapshot.of_worktree(Repository(str(project.root)))


def digest(project):
    return Assessment(worktree(project)).cases[0].binding.digest


def reason(project):
    return project.evalgit("status", "--json").reasons["refund"]


def test_the_digest_scheme_is_pinned(project):
    """If this fails, every recorded result would go stale: that needs a new scheme number."""

    def sha(text):
        return sha256(text.encode()).hexdigest()

    project.write("a.md", "")
    project.write(CONFIG, "subject: {command: cat, inputs: [a.md]}\n")
    project.cases({"id": "a", "prompt": "Hi", "expected_response_contains": ["Hi"]})
    tested = sha('{"expected_response_contains":["Hi"],"prompt":"Hi"}')
    setting = sha('"cat"')[:16]
    files = "100644 e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 a.md\0"
    inputs = sha(f'{{"subject.command":"{setting}"}}{files}')
    judged = Assessment(worktree(project))
    old = scheme_1.Binder(judged.admission).bind(judged.cases[0].entry)
    assert old.digest == sha(f"1 {tested} {inputs}")
    assert digest(project) == sha(f"2 {tested} {inputs}")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (CASES, "id: refund", "id: renamed"),
        (CASES, "id: refund", "id: refund\n    title: T\n    tags: [t]\n    trials: 2  # Why"),
        (CASES, "id: refund", "id: refund\n    affected_by: [rules.md]"),
        (CASES, "[free]", "[gratis]"),
        (CONFIG, "subject:", "jobs: 2\nsubject:\n  timeout: 9"),
        ("README.md", "old", "new"),
    ],
)
def test_what_leaves_a_case_fresh(shop, path, old, new):
    shop.write("README.md", "old")
    before = digest(shop)
    shop.replace(path, old, new)
    assert digest(shop) == before


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("echo >> bot.py", "bot.py changed"),
        ("chmod +x bot.py", "bot.py changed"),
        ("rm rules.md", "rules.md was removed"),
        ("mkdir d; echo > d/rules.md; git add d", "d/rules.md was added"),
        ("mkdir d; echo > d/rules.md", "d/rules.md: untracked"),
        (f"echo '  model: m' >> {CONFIG}", f"subject.model changed in {CONFIG}"),
        (f"sed -i s/jacket/hat/ {CASES}; evalgit run shipping", f"the case changed in {CASES}"),
    ],
)
def test_a_stale_case_names_its_cause(green, change, said):
    green.run("sh", "-c", change)
    assert said in reason(green)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"command": "python3 ./app/bot.py --rules=a.md"}, "app/bot.py|a.md"),
        ({"command": 'python3 "$ROOT/app/bot.py" <a.md'}, "app/bot.py|a.md"),
        ({"command": "cat my\\ file"}, "my file"),
        ({"command": "sh -c 'cat \"my file\"'"}, "my file"),
        ({"command": "cat ${RULES:-a.md}"}, "a.md"),
        ({"command": "send @a.md"}, "a.md"),
        ({"command": "echo app"}, ""),
        ({"command": "cd app && python3 bot.py ../a.md"}, "app/bot.py|a.md"),
        ({"command": 'cd "$ROOT/app" && python3 bot.py'}, "app/bot.py|app/sub/x.sh"),
        ({"command": "cd app && cd sub && sh x.sh"}, "app/sub/x.sh"),
        ({"command": "make -f bot.py -C app"}, "app/bot.py"),
        ({"command": "uv run --directory app bot.py"}, "app/bot.py"),
        ({"command": "cd app && python3 -m bot"}, "app/bot.py"),
        ({"command": "PYTHONPATH=app python3 -um bot"}, "app/bot.py"),
        ({"command": "python3 -m pkg"}, "src/pkg/__init__.py|src/pkg/__main__.py"),
        ({"python": "pkg.bot:answer"}, "src/pkg/__init__.py|src/pkg/bot.py"),
    ],
)
def test_files_named_by_a_command_or_module_are_inputs(project, settings, named):
    package = [f"src/pkg/{name}.py" for name in ("__init__", "__main__", "bot")]
    for path in ("a.md", "my file", "app/bot.py", "app/sub/x.sh", *package):
        project.write(path, "")
    found = worktree(project).follow(support_patterns(Responder(**settings)))
    assert set(found) == set(filter(None, named.split("|")))


@pytest.mark.parametrize(("affected_by", "stale"), [(None, True), (["rules.md"], False)])
def test_a_probe_reads_the_whole_tree_unless_it_says_otherwise(shop, affected_by, stale):
    probe = {"command": "python3 bot.py", "expected_contains": "know"}
    shop.cases({"id": "p", "verification": probe} | ({} if stale else {"affected_by": affected_by}))
    before = digest(shop)
    shop.write("Eval/fixture.txt", "x")
    after = digest(shop)
    assert (after != before) == stale
    shop.append("bot.py", "\n")
    assert digest(shop) != after


@pytest.mark.slow
def test_a_pass_that_needed_an_untracked_file_says_so(green):
    green.write("draft/rules.md", "x")
    green.append("rules.md", "Be kind.\n")
    green.evalgit("run")
    green.git("add", "Eval", "rules.md")
    green.git("commit", "-qm", "Record")
    assert "draft/rules.md, which git does not track" in green.evalgit("gate", code=1).out


@pytest.mark.parametrize("others", [0, 40])
def test_a_name_that_is_not_utf8_is_recorded_and_named(shop, others):
    shop.replace(CONFIG, "[rules.md]", "[rules.md, skills/]")
    odd = os.fsdecode(b"skills/caf\xe9.md")
    for name in (odd, *(f"skills/{number}" for number in range(others))):
        shop.write(name, "x")
    shop.record()
    shop.evalgit("gate")
    shop.write(odd, "y")
    assert re.fullmatch(r"skills/caf.+\.md changed", reason(shop))
    shop.write(odd, "x")
    shop.write("skills/new", "x")
    shop.commit()
    assert reason(shop) == "skills/new was added"


def test_a_large_folder_names_its_cause_after_a_squash_and_in_a_shallow_clone(shop):
    shop.replace(CONFIG, "[rules.md]", "[rules.md, skills/]")
    for number in range(40):
        shop.write(f"skills/{number}.md", str(number))
    shop.evalgit("run")
    assert "skills/7.md" not in shop.reports()[0].read_text()
    shop.write("skills/7.md", "edited before any commit")
    shop.commit()
    assert reason(shop) == "skills/7.md changed"
    assert reason(shop.clone("shallow", "--depth=1")) == "skills/ changed"


@pytest.mark.slow
def test_a_pass_on_edits_inside_a_submodule_is_no_evidence_for_its_commit(machine, shop):
    library = machine.project("library")
    library.write("a.md", "bad")
    library.commit()
    shop.git("submodule", "add", "-q", library.root, "lib")
    shop.replace(CONFIG, "[rules.md]", "[rules.md, lib]")
    inner = Project(machine, shop.root / "lib")
    inner.write("a.md", "good")
    shop.record(code=1)
    assert "submodule lib has uncommitted changes" in shop.evalgit("gate", code=1).out
    inner.commit()
    shop.record()
    shop.evalgit("gate")


def test_refs_that_name_the_same_files_share_one_set_and_others_do_not(project):
    project.write("RULES.md", "## R1 Returns\nThirty days.\n\n## R2 Shipping\nFree.\n")
    project.write("src/a.py", "a = 1\n")
    project.write("src/b.py", "b = 1\n")
    project.write(CONFIG, "subject: {command: cat, inputs: []}\n")
    named = {
        "one": ["src/", "RULES.R1"],
        "two": ["src/*.py", "RULES.R2"],
        "less": ["src/", "!b.py", "RULES.R2"],
        "back": ["!b.py", "src/", "RULES.R2"],
    }
    project.cases(
        *(
            {"id": name, "prompt": name, "expected_response_contains": name, "affected_by": refs}
            for name, refs in named.items()
        )
    )
    own = {case.id: case.binding.sets[-1] for case in Assessment(worktree(project)).cases}
    assert own["one"] is own["two"]
    assert (
        own["one"].files.keys() == own["back"].files.keys() == {"RULES.md", "src/a.py", "src/b.py"}
    )
    assert own["less"].files.keys() == {"RULES.md", "src/a.py"}


def test_a_set_of_many_files_is_hashed_as_one_listing():
    files = {f"src/{number}.py": f"100644 {number:040x}" for number in range(2500)}
    listing = "".join(f"{files[path]} {path}\0" for path in sorted(files))
    assert InputSet(files).id == sha256(f"{{}}{listing}".encode()).hexdigest()
