"""A trial counts while what it used holds; a result of scheme 1, until the case is graded again."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from evalgit.base.errors import EvalgitError
from evalgit.evidence import scheme_1
from evalgit.evidence.assessment import Assessment
from evalgit.evidence.counting import counting
from evalgit.evidence.reasons import explain
from evalgit.evidence.reports import Overrule, Result, check_seal, format_report, parse_report
from evalgit.evidence.used import Reads, Use, View
from evalgit.evidence.verdict import Tally, tally_trials
from tests.evidence.test_digests import worktree
from tests.support.memory import Objects, assess, snapshot
from tests.support.reports import sealed

CASE = {"id": "a", "prompt": "Hi", "expected_response_contains": ["Hi"]}
CONFIG = {"subject": {"command": "ask", "inputs": ["rules.md"]}}
FILES = {name: name for name in ("rules.md", "lib/policy.py", "lib/deep/x.py", "docs/a.md")}


def standing(files, case=CASE, repo=None):
    return assess([case], files, CONFIG, repo).cases[0]


def trial(files, reads=None, status="passed", batch="b", name="t", case=CASE):
    """As a run on these files records it; with no `reads`, as one under scheme 1 did."""
    judged = assess([case], files, CONFIG)
    entry, binding = judged.cases[0].entry, judged.cases[0].binding
    if reads is None:
        binding = scheme_1.Binder(judged.admission).bind(entry)
    return Result(
        **dict.fromkeys(("evaluator", "eval_method", "notes"), ""),
        id=case["id"],
        digest=binding.digest,
        batch=batch,
        trial=batch + name,
        status=status,
        duration_ms=1,
        scheme=1 if reads is None else 2,
        tested=entry.tested[:12],
        inputs=tuple(inputs.name for inputs in binding.sets),
        used=() if reads is None else binding.view.resolve(reads, binding.sets),
    )


def history(*reports, **fields):
    return {
        f"Eval/EvalHistory/{number}.json": sealed(
            {"format": 2, "cases": results, **(fields if number == len(reports) - 1 else {})}
        )
        for number, results in enumerate(reports)
    }


def read(*paths):
    return Reads(dict.fromkeys(paths, "read"))


EDITS = {
    "edit": {"lib/policy.py": "new"},
    "remove": {"lib/policy.py": None},
    "add": {"lib/new.py": ""},
    "add below": {"lib/deep/y.py": ""},
    "elsewhere": {"docs/a.md": "new"},
    "own": {"Eval/.gitignore": "new"},
}


@pytest.mark.parametrize(
    ("reads", "stale_after"),
    [
        (Reads(), []),
        (read("lib/policy.py", "ignored.txt"), ["edit", "remove"]),
        (Reads(absent={"lib/new.py": "looked for"}), ["add"]),
        (Reads(listed={"lib": "listed"}), ["remove", "add"]),
        (Reads(searched={"lib": "searched"}), ["remove", "add", "add below"]),
        (Reads(searched={".": "searched"}), ["remove", "add", "add below"]),
        (Reads(everything="git"), ["edit", "remove", "add", "add below", "elsewhere"]),
    ],
)
def test_each_kind_of_use_goes_stale_on_just_what_it_saw(reads, stale_after):
    files = FILES | history([trial(FILES, reads)])
    assert standing(files).state == "passed"
    states = {name: standing(files | edit).state for name, edit in EDITS.items()}
    assert states == {name: "stale" if name in stale_after else "passed" for name in EDITS}


def test_what_the_digest_holds_is_left_out_and_a_folder_read_whole_is_one_use():
    many = {f"big/{number}": "" for number in range(40)}
    used = trial(FILES | many, read("rules.md", "docs/a.md", *many)).used
    assert [(use.path, use.kind) for use in used] == [("big", "folder"), ("docs/a.md", "file")]


def test_a_link_that_leads_to_a_used_file_is_used_too(project):
    project.write("v1/a.md", "one")
    (project.root / "current").symlink_to("v1")
    for path in ("v1/a.md", "current/a.md"):
        used = View(worktree(project)).resolve(read(path))
        assert [use.path for use in used] == ["current", "v1/a.md"]


def test_a_view_hides_what_it_does_not_hold():
    def view(files):
        tree = snapshot(files)
        return View(tree, tree.below("docs"))

    used = view(FILES).resolve(Reads(everything="git"))
    assert view(FILES | EDITS["edit"]).holds(used)
    assert not view(FILES | EDITS["elsewhere"]).holds(used)


def test_a_batch_lapses_with_any_of_its_trials_in_whichever_report():
    first = trial(FILES, read("lib/policy.py"), "error")
    files = FILES | history([first], [trial(FILES, read("docs/a.md"), name="u")])
    assert standing(files).state == "passed"
    assert standing(files | EDITS["edit"]).state == "stale"


CONTENTS = st.fixed_dictionaries(dict.fromkeys("xyz", st.sampled_from("01")))
TRIALS = st.tuples(
    st.sets(st.sampled_from("xyz")), st.sampled_from(["passed", "failed"]), st.sampled_from("bcd")
)


@given(
    st.lists(st.tuples(CONTENTS, st.lists(TRIALS, max_size=2)), max_size=3),
    st.lists(CONTENTS, min_size=2, max_size=3),
)
def test_what_earlier_trees_left_in_the_cache_never_changes_a_tally(runs, trees):
    reports = history(
        *(
            [
                trial(FILES | then, read(*paths), status, batch, f"{run}{number}")
                for number, (paths, status, batch) in enumerate(trials)
            ]
            for run, (then, trials) in enumerate(runs)
        )
    )
    every = {path: parse_report(path, text.encode()) for path, text in reports.items()}
    repo = Objects()
    for tree in trees:
        case = standing(FILES | tree | reports, repo=repo)
        views = {case.binding.digest: case.binding.view}
        plain = tally_trials(counting(every, views), views).get(case.binding.digest, Tally())
        assert case.tally.trials == plain.trials


def test_a_report_that_has_lapsed_is_not_read_again():
    repo, files = Objects(), FILES | history([trial(FILES, read("lib/policy.py"))])
    assert assess([CASE], files, CONFIG, repo).reports
    assert not assess([CASE], files | EDITS["edit"], CONFIG, repo).reports
    assert assess([CASE], files, CONFIG, repo).green


def test_a_neighbouring_assessment_lends_no_used_file():
    files = FILES | history([trial(FILES, read("lib/policy.py"))])
    before = assess([CASE], files, CONFIG)
    after = assess([CASE], files | EDITS["edit"], CONFIG, before.snapshot.repo, beside=before)
    assert after.cases[0].binding.sets is before.cases[0].binding.sets
    assert (before.green, after.green) == (True, False)


def test_nor_one_of_a_view_that_holds_only_some_files():
    before, after = snapshot(FILES), snapshot(FILES | EDITS["edit"])
    view = View(before, before.below("lib"))
    assert not view.at(after).holds(view.resolve(read("lib/policy.py")))


def test_two_branches_that_edit_different_used_files_merge_green():
    cases = {"lib/policy.py": CASE, "docs/a.md": CASE | {"id": "b", "prompt": "Ho"}}
    base = [trial(FILES, read(path), case=case) for path, case in cases.items()]
    branches = [
        [trial(FILES | {path: "new"}, read(path), batch=path, case=case)]
        for path, case in cases.items()
    ]
    merged = FILES | dict.fromkeys(cases, "new")
    assert assess(cases.values(), merged | history(base, *branches), CONFIG).green
    assert not assess(cases.values(), merged | history(base, branches[0]), CONFIG).green


@given(st.lists(st.sets(st.integers(0, 6)), max_size=8))
def test_a_report_gives_each_trial_its_own_uses_back(lists):
    one = trial(FILES, Reads())
    results = [
        replace(one, used=tuple(Use(f"f{n}", "file", "id", "read") for n in sorted(numbers)))
        for numbers in lists
    ]
    text = sealed({"format": 2, "cases": results})
    report = parse_report("r", text.encode())
    check_seal("r", report)
    assert report.cases == results
    assert text.count('"file"') == len(set().union(*lists))


def test_a_report_grows_with_what_differs_between_trials():
    one, uses = trial(FILES, Reads()), [Use(f"f{n:03}", "file", "id", "read") for n in range(300)]
    bare = len(sealed({"format": 2, "cases": [one] * 300}))
    growing = [replace(one, used=tuple(uses[: n + 1])) for n in range(300)]
    assert len(sealed({"format": 2, "cases": growing})) - bare < 300 * 80


@pytest.mark.parametrize(
    "edit",
    [
        lambda report: report.pop("used"),
        lambda report: report["used"][0].update(results="1"),
        lambda report: report["used"][0].update(results="0-999999999999"),
        lambda report: report["used"][0].update(results="x"),
        lambda report: report["cases"][0].update(id="other"),
        lambda report: report["cases"][0].update(tested="other"),
        lambda report: report["inputs"]["set"]["files"].clear(),
        lambda report: report.update(format=1),
    ],
)
def test_the_seal_shows_an_edit_but_not_a_reformatting(edit):
    results = [trial(FILES, read("docs/a.md")), trial(FILES, Reads(), name="u")]
    fields = {"format": 2, "cases": results, "inputs": {"set": {"files": {"é": "1", "a": "2"}}}}
    report = json.loads(sealed(fields))
    check_seal("r", parse_report("r", json.dumps(report, indent=4, sort_keys=True).encode()))
    edit(report)
    with pytest.raises(EvalgitError, match="were edited"):
        check_seal("r", parse_report("r", json.dumps(report).encode()))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("field", ["digest", "used"])
def test_an_edit_that_would_hide_a_whole_report_cannot_be_verified(field, ending):
    failed = trial(FILES, read("docs/a.md"), "failed", batch="c")
    files = FILES | history([trial(FILES, Reads())], [failed])
    path = "Eval/EvalHistory/1.json"
    text = format_report(json.loads(files[path])).decode().replace("\n", ending)
    assert standing(files | {path: text}).state == "failed"
    held = failed.digest if field == "digest" else failed.used[0].id
    repo = Objects()
    for _ in ("cold", "warm"):
        with pytest.raises(EvalgitError, match=r"1\.json were edited"):
            standing(files | {path: text.replace(held, held[::-1])}, repo=repo)


def test_a_report_of_format_1_cannot_gain_what_its_seal_does_not_cover():
    report = json.loads(sealed({"format": 1, "cases": [trial(FILES, status="failed")]}))
    carry = {"id": "a", "digest": "d", "passed": "r", "batch": "b", "reason": "A typo"}
    used = {"results": "0", "uses": [["gone.md", "file", "id", "read"]]}
    for gain in ({"carried": [carry]}, {"used": [used]}):
        with pytest.raises(EvalgitError, match="were edited"):
            check_seal("r", parse_report("r", json.dumps(report | gain).encode()))


def test_a_pass_of_scheme_1_counts_until_its_inputs_change_or_the_case_is_graded_again():
    old = [trial(FILES, batch="old")]
    locked = FILES | {"uv.lock": "1"}
    assert standing(locked | EDITS["edit"] | history(old)).state == "passed"
    assert standing(FILES | {"rules.md": "new"} | history(old)).state == "stale"
    assert standing(FILES | history(old, [trial(FILES, Reads(), "error")])).state == "passed"
    both = history(old, [trial(FILES, read("lib/policy.py"))])
    assert standing(FILES | EDITS["edit"] | both).state == "stale"
    assert standing(locked | both).state == "stale"


def test_a_failure_of_scheme_1_stands_until_it_is_overruled():
    old, new = trial(FILES, status="failed", batch="old"), trial(FILES, Reads())
    assert standing(FILES | history([old], [new])).state == "failed"
    reports = history([old], [new], overruled=[Overrule("a", new.digest, [old.trial], "Outage")])
    assert standing(FILES | reports).state == "passed"
    assert standing(FILES | reports | {"uv.lock": "1"}).state == "stale"


def test_an_unknown_scheme_counts_for_nothing():
    assert standing(FILES | history([replace(trial(FILES, Reads()), scheme=3)])).state == "stale"


@pytest.mark.parametrize(
    ("reads", "edit", "said"),
    [
        (read("lib/policy.py"), "edit", "lib/policy.py changed; its trial read it"),
        (
            Reads(absent={"lib/new.py": "nested rules"}),
            "add",
            "lib/new.py was added; its trial looked for it (nested rules)",
        ),
        (Reads(listed={"lib": "listed"}), "add", "lib/new.py was added; its trial listed that"),
        (Reads(everything="git"), "edit", "lib/policy.py changed; its trial may have read any"),
    ],
)
def test_a_stale_case_names_the_file_and_why_it_was_bound(project, reads, edit, said):
    project.cases(CASE)
    project.write("Eval/config.yaml", json.dumps(CONFIG))
    for path, text in (FILES | history([trial(FILES, reads)])).items():
        project.write(path, text)
    project.evalgit("validate", "--stamp")
    project.commit()
    for path, text in EDITS[edit].items():
        project.write(path, text)
    judged = Assessment(worktree(project))
    assert explain(judged, judged.cases)["a"].startswith(said)


def test_two_observations_lose_nothing_when_joined():
    one, other = (Reads(*({f"{name}{n}": name} for n in range(4))) for name in "ab")
    assert one | other == Reads(*({f"a{n}": "a", f"b{n}": "b"} for n in range(4)))
    everything = Reads(everything="git")
    assert (one | everything).everything == (everything | one).everything == "git"


def test_a_view_says_which_uses_lapsed_and_what_they_are_now():
    paths = "docs/a.md", "lib/policy.py"
    used = View(snapshot(FILES)).resolve(read(*paths))
    view = View(snapshot(FILES | EDITS["edit"]))
    assert view.lapsed(used) == [used[1]]
    assert not view.holds(used)
    assert view.renewed(used) == view.resolve(read(*paths))
