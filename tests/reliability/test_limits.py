"""Input past a stated limit is refused by name, in a process that may use 1 GB at most."""

import json
import os
import zipfile

import pytest

from evalgit.base.regexes import matching_lines, regex_fault
from tests.support.boards import make_board
from tests.support.project import EVALGIT
from tests.support.subjects import case, with_bot

MIB = 1 << 20
BOARD = "Eval/boards/diner"
REPORT = "Eval/EvalHistory/big.json"


def capped(project, *arguments, code=2, most=1000):
    limit = f'ulimit -v {most << 10}; exec "$@"'
    return project.run("sh", "-c", limit, "sh", EVALGIT, *arguments, code=code).text


def sparse(project, path, size=50_000 * MIB):
    os.truncate(project.write(path, b""), size)


@pytest.mark.parametrize(
    ("path", "limit", "command"),
    [
        ("Eval/golden_set.yaml", 64, "status"),
        ("Eval/cases/new.yml", 64, "run"),
        ("Eval/config.yaml", 64, "validate"),
        ("Eval/golden_set.private.yaml", 64, "status"),
        (f"{BOARD}/dataset.yaml", 64, "status"),
        (f"{BOARD}/dataset.yaml", 64, "board score diner"),
        (f"{BOARD}/annotations.yaml", 64, "board score diner"),
        (f"{BOARD}/challenges.yaml", 64, "board derive roster.json --into diner"),
        ("roster.json", 64, "board derive roster.json"),
        ("big.csv", 64, "case import big.csv"),
        ("big.jsonl", 64, "case import big.jsonl"),
        ("log.json", 128, "board run diner --from-inspect log.json"),
        (REPORT, 256, "status"),
        (REPORT, 256, "show big"),
        ("Eval/private/EvalHistory/big.json", 256, "status"),
    ],
)
@pytest.mark.two_variants
def test_a_huge_file_on_disk_is_refused_unread(shop, path, limit, command):
    make_board(shop, answers=True)
    shop.write(".gitignore", "Eval/private/\nEval/*.private.yaml\n")
    shop.commit()
    sparse(shop, path)
    assert f"{path} is over the limit of {limit} MiB" in capped(shop, *command.split())


def commit_zeros(project, path, size):
    sparse(project, path, size)
    project.git("-c", "core.compression=1", "add", "-A")
    project.git("commit", "-qm", "Add a large file")


@pytest.mark.parametrize(
    "path", ["Eval/golden_set.yaml", "Eval/config.yaml", f"{BOARD}/board.yaml"]
)
@pytest.mark.two_variants
def test_a_large_file_in_a_commit_is_refused(shop, path):
    commit_zeros(shop, path, 64 * MIB + 1)
    assert f"{path} is over the limit of 64 MiB" in capped(shop, "gate")


@pytest.mark.slow
def test_a_committed_report_is_refused_unread_and_blocks_nothing_once_removed(green):
    commit_zeros(green, REPORT, 256 * MIB + 1)
    refusal = f"{REPORT} is over the limit of 256 MiB"
    assert refusal in capped(green, "gate", most=250)
    green.git("rm", "-q", REPORT)
    green.commit()
    capped(green, "gate", code=0, most=250)
    assert f"{refusal}, so it is left out" in capped(green, "audit", code=None, most=250)


def test_a_log_that_unpacks_past_the_limit(shop):
    make_board(shop)
    with zipfile.ZipFile(shop.root / "log.eval", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as log:
        log.writestr("samples/a.json", bytes(128 * MIB + 1))
    assert "limit of 128 MiB" in capped(shop, "board", "run", "diner", "--from-inspect", "log.eval")


def aliases(levels, each):
    return "x-0: &a0 [a]\n" + "".join(
        f"x-{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * each)}]\n" for n in range(levels)
    )


@pytest.mark.parametrize(
    "path", ["Eval/golden_set.yaml", "Eval/config.yaml", f"{BOARD}/board.yaml"]
)
@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("a: " + "[" * 100_000, "limit of 32 levels"),
        (aliases(2000, 1), "limit of 32 levels"),
        (aliases(20, 9), "aliases expand past the limit of 64 MiB"),
    ],
    ids=["brackets", "chain of aliases", "tree of aliases"],
)
def test_nesting_and_aliases(shop, path, text, refusal):
    shop.write(path, text)
    shop.commit()
    # A board that cannot be read is shown as an error beside the cases.
    assert refusal in capped(shop, "gate", code=1 if path.startswith(BOARD) else 2)


@pytest.mark.parametrize("name", ["deep.json", "deep.jsonl", "deep.yaml"])
def test_nesting_in_an_import(shop, name):
    shop.write(name, "[" * 100_000 + "]" * 100_000)
    assert "32 levels" in capped(shop, "case", "import", name)


@pytest.mark.parametrize("command", ["yes", "cat /dev/zero"])
def test_a_subject_or_probe_that_never_stops_printing(project, command):
    project.write("Eval/config.yaml", json.dumps({"subject": {"command": command}}))
    probe = {"command": command, "negative_command": f"{command} --broken"}
    project.cases(case("subject"), {"id": "probe", "verification": probe})
    project.commit()
    said = capped(project, "run", "--json", code=1)
    assert said.count('"state":"error"') == 2 and said.count("16 MiB") >= 2


@pytest.mark.slow
def test_a_subject_may_log_more_than_fits_in_memory(project):
    command = "head -c 400000000 /dev/zero >&2; echo yes"
    project.write("Eval/config.yaml", json.dumps({"subject": {"command": command}}))
    project.cases(case("one"))
    assert '"state":"passed"' in capped(project, "run", "--json", code=0, most=380)


@pytest.mark.slow
def test_a_regex_that_is_slow_on_an_answer(project):
    with_bot(project, "print('a' * 60 + '!')", case("one", expected_response_matches="^(a|aa)+$"))
    assert "past the limit of 2 s" in capped(project, "run", code=1)


@pytest.mark.slow
def test_a_regex_that_is_slow_on_each_of_many_lines(project):
    project.write("lines.txt", ("a" * 24 + "!\n") * 100_000)
    project.cases({"id": "one", "verification": {"file": "lines.txt", "grep": "^(a|aa)+$"}})
    project.commit()
    assert "past the limit of 2 s" in capped(project, "run", code=1)


def test_a_plain_regex_reaches_the_end_of_a_long_file():
    assert list(matching_lines(r"^end\b", "line\n" * 200_000 + "end")) == [200_001]


@pytest.mark.parametrize(
    "pattern",
    ["a{999999999}", "((a{999}){999}){999}", "(" * 40 + "a" + ")+" * 40, "(?x)(ab) {9 999 999}"],
)
@pytest.mark.two_variants
def test_a_regex_that_is_huge_to_compile(shop, pattern):
    shop.cases(case("one", expected_response_matches=pattern))
    assert "limit of 100,000 characters" in capped(shop, "validate", code=1)
    shop.append("Eval/config.yaml", f"privacy: {json.dumps({'patterns': [pattern]})}")
    assert "limit of 100,000 characters" in capped(shop, "status")


@pytest.mark.parametrize(
    "pattern", [r"(\d{4}[ -]){3}\d{4}", ".{0,9999999}", r"\{999999}[{9}]{500}"]
)
def test_an_ordinary_regex_is_not_too_large(pattern):
    assert regex_fault(pattern) is None


@pytest.mark.slow
def test_a_file_that_is_too_large_for_a_check(project):
    sparse(project, "big.txt", 256 * MIB + 1)
    project.cases({"id": "one", "verification": {"file": "big.txt", "grep": "a"}})
    assert "big.txt is over the limit of 256 MiB" in capped(project, "run", code=1)


@pytest.mark.parametrize(
    "fields",
    [
        {"inputs": ["a/" * 20_000]},
        {"affected_by": ["rules.md", "!" + "[" * 20_000]},
        {"verification": {"query": "a", "gold": "b", "corpus": "[" * 1001}},
    ],
    ids=["inputs", "exclusion", "corpus"],
)
def test_a_long_pattern_in_a_case(shop, fields):
    shop.cases(case("one", **fields))
    said = capped(shop, "validate")
    assert "Eval/golden_set.yaml:" in said and "limit of 1,000 characters" in said


def test_a_long_pattern_in_the_config(shop):
    shop.replace("Eval/config.yaml", "[rules.md]", f"[rules.md, '!{'a' * 999}']")
    capped(shop, "validate", code=0)
    shop.replace("Eval/config.yaml", "'!", "'!a")
    assert "Eval/config.yaml:3: `inputs` is over the limit" in capped(shop, "validate")


@pytest.mark.slow
def test_audit_leaves_huge_old_versions_unread(shop):
    shop.cases(case("one", affected_by=["rules.md"]))
    sparse(shop, "Eval/cases/old.yaml", 130 * MIB)
    commit_zeros(shop, "rules.md", 130 * MIB)
    (shop.root / "Eval/cases/old.yaml").unlink()
    shop.write("rules.md", "Be kind.\n")
    assert "rules.md changed after" in capped(shop, "audit", code=0, most=250)
