"""Rules of the binding and the verdict that, if they were lost, would let a stale case pass."""

import pytest
from msgspec.structs import replace

from evalgit.evidence.counting import with_old_trials
from evalgit.evidence.used import Reads, View
from evalgit.evidence.verdict import Policy, Tally
from tests.evidence.test_used import CASE, EDITS, FILES, history, read, standing, trial
from tests.evidence.test_verdict import result
from tests.support.memory import assess, snapshot

AGENT = {"subject": {"agent": "claude", "model": "m"}}
OVERLAP = [("a", "py"), ("a", "md"), ("b", "md")]
SKILL = ".claude/skills/deploy/SKILL.md"


def binding(files, config, case=CASE):
    return assess([case], files, config).cases[0].binding


def tally(*batches, scheme=2):
    found = Tally()
    for batch, letters in enumerate(batches):
        for number, letter in enumerate(letters):
            found.add(replace(result(f"b{batch}", f"{batch}{number}", letter), scheme=scheme), "r")
    return found


def skill(description, body="Do it."):
    return {SKILL: f"---\nname: deploy\ndescription: {description}\n---\n{body}\n"}


def linked(files, **links):
    tree = snapshot(files | links)
    tree._tree._files.update({path: "120000" + tree.below(path)[path][6:] for path in links})
    return View(tree)


def test_one_failure_fails_a_red_line_under_auto():
    assert Policy("auto", 1, True).state(tally("fppp")) == "failed"


def test_a_failure_does_not_help_to_finish_its_batch():
    assert Policy(3, 2, False).state(tally("pf", "pp")) == "stale"


@pytest.mark.parametrize(
    ("letters", "renewed", "kept"),
    [("pf", {"00", "01"}, ["01"]), ("pf", set(), ["01"]), ("pp", {"00", "01"}, [])],
)
def test_an_old_batch_keeps_an_open_failure_but_no_pass_that_could_complete_it(
    letters, renewed, kept
):
    both = with_old_trials(Tally(), tally(letters, scheme=1), "d", Policy(3, 2, False), renewed)
    assert list(both.trials) == kept


def test_an_old_pass_leaves_a_new_failure_standing():
    policy = Policy(1, 1, False)
    new = tally("", "f")
    assert policy.state(with_old_trials(new, tally("p", scheme=1), "d", policy, ())) == "failed"


def test_each_file_of_two_large_inputs_that_overlap_counts():
    files = {f"{folder}/{n}.{ending}": "" for folder, ending in OVERLAP for n in range(40)}
    files["a/larger.py"] = ""
    config = {"subject": {"command": "ask", "inputs": ["a/", "*.md"]}}
    digest = binding(files, config).digest
    for folder, ending in OVERLAP:
        assert binding(files | {f"{folder}/0.{ending}": "new"}, config).digest != digest


def test_a_report_counts_for_a_later_trial_when_its_first_has_lapsed():
    run = [trial(FILES, read("lib/policy.py")), trial(FILES, read("docs/a.md"), "failed", "c")]
    files = FILES | EDITS["edit"] | history(run, [trial(FILES, Reads(), batch="d")])
    assert standing(files).state == "failed"


def test_the_settings_of_a_subject_with_no_files_count():
    one, other = ({"subject": {"agent": "claude", "model": name}} for name in "ab")
    assert binding({}, one).digest != binding({}, other).digest


def test_a_skills_listing_is_in_the_digest_and_its_body_is_not():
    digest = binding(skill("Ships"), AGENT).digest
    assert binding(skill("Never ships"), AGENT).digest != digest
    assert binding(skill("Ships", "Do it twice."), AGENT).digest == digest


def test_an_agent_with_a_workspace_is_bound_to_the_code_that_its_harness_brings():
    case = CASE | {"workspace": "empty"}
    rules = skill("Ships", "See @tools/ship.sh for the steps.")
    before, after = (binding(rules | more, AGENT, case) for more in ({}, {"tools/ship.sh": ""}))
    assert before.digest != after.digest
    view = binding(rules | FILES, AGENT, case).view
    assert view.below(SKILL) and not view.below("lib")


def test_a_probe_with_no_prompt_is_bound_to_the_whole_tree_though_the_subject_is_an_agent():
    case = {"id": "a", "verification": {"command": "make", "negative_command": "make broken"}}
    assert binding(FILES, AGENT, case).digest != binding(FILES | EDITS["edit"], AGENT, case).digest


def test_a_path_that_was_looked_for_lapses_when_it_becomes_a_folder():
    used = View(snapshot(FILES)).resolve(Reads(absent={"plugins": "looked for"}))
    assert View(snapshot(FILES)).holds(used)
    assert not View(snapshot(FILES | {"plugins/a.py": ""})).holds(used)


def test_a_file_under_eval_is_used_unless_it_is_evalgits_own():
    files = FILES | {"Eval/fixtures/a.md": ""}
    used = View(snapshot(files)).resolve(read("Eval/fixtures/a.md"))
    assert not View(snapshot(files | {"Eval/fixtures/a.md": "new"})).holds(used)


@pytest.mark.parametrize("how", ["files", "absent", "listed", "searched"])
def test_a_link_is_bound_however_its_target_was_seen(how):
    seen = Reads(**{how: {"docs/a.md" if how == "files" else "docs/more": "seen"}})
    used = linked(FILES, current="docs", other="lib").resolve(seen)
    assert linked(FILES, current="docs", other="elsewhere").holds(used)
    assert not linked(FILES, current="lib", other="lib").holds(used)


def test_reading_a_link_uses_its_target():
    used = linked(FILES, policy="lib/policy.py").resolve(read("policy"))
    assert not linked(FILES | EDITS["edit"], policy="lib/policy.py").holds(used)
