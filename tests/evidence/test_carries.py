"""When a carry holds, and which pass may be carried, in this process."""

import pytest
from msgspec.structs import replace

from evalgit.evidence.last_pass import last_passes
from evalgit.evidence.reports import Carry
from evalgit.evidence.used import Reads
from tests.evidence.test_used import CASE, CONFIG, FILES, history, read, standing, trial
from tests.evidence.test_weighing import write_private
from tests.support.memory import assess

POLICY, GUIDE = "lib/policy.py", "docs/a.md"
EDITED = FILES | {POLICY: "new"}


def carried(*runs, case=CASE, **fields):
    """A pass that read the policy, these runs, and a carry over the policy's edit."""
    now = trial(EDITED, read(POLICY), case=case)
    carry = Carry(id="a", digest=now.digest, used=now.used, passed="0", batch="b", reason="A typo")
    return history([trial(FILES, read(POLICY), case=case)], *runs, [], carried=[carry], **fields)


def test_a_carry_holds_for_just_the_content_that_it_names():
    assert standing(EDITED | carried()).state == "carried"
    assert standing(EDITED | carried() | {GUIDE: "new"}).state == "carried"
    for edit in ({POLICY: "newer"}, {"rules.md": "new"}):
        assert standing(EDITED | carried() | edit).state == "stale"


def test_a_carry_in_a_report_that_is_no_evidence_counts_for_nothing():
    assert standing(EDITED | carried(evidence=False)).state == "stale"


def test_a_red_line_is_never_carried():
    case = CASE | {"redline": True}
    assert standing(EDITED | carried(case=case), case).state == "stale"


def test_one_failure_beats_a_carry_even_if_its_batch_allows_it():
    case = CASE | {"trials": "auto"}
    failed = trial(EDITED, read(POLICY), "failed", "c", case=case)
    assert standing(EDITED | carried(case=case), case).state == "carried"
    assert standing(EDITED | carried([failed], case=case), case).state == "stale"


@pytest.mark.parametrize(("status", "state"), [("passed", "stale"), ("error", "carried")])
def test_a_carry_does_not_cover_a_file_that_only_a_later_grade_used(status, state):
    later = trial(EDITED, read(POLICY, GUIDE), status, "c")
    assert standing(EDITED | carried([later]) | {GUIDE: "new"}).state == state


def last_pass(*runs, case=CASE, files=EDITED):
    judged = assess([case], files | history(*runs), CONFIG)
    found = last_passes(judged, judged.cases)["a"]
    return found if isinstance(found, str) else (found.result.batch, {u.path for u in found.used})


def test_the_last_pass_is_the_newest_and_has_all_that_its_batch_used():
    case = CASE | {"trials": 2}
    first = [trial(FILES, read(POLICY), name=name, case=case) for name in "tu"]
    second = [trial(FILES, read(path), batch="c", name=path, case=case) for path in (POLICY, GUIDE)]
    outage = [trial(FILES, read(POLICY), "error", "d", case=case)]
    assert last_pass(first, second, outage, case=case) == ("c", {POLICY, GUIDE})
    assert last_pass(first[:1], case=case) == "it has no pass on record"


def test_no_pass_is_carried_over_a_failure_on_the_same_or_later_content():
    passed = trial(FILES, read(POLICY))
    same, later = (
        trial(files, read(POLICY), "failed", "c") for files in (FILES, FILES | {POLICY: "bad"})
    )
    assert last_pass([same], [passed]) == "it failed when it last ran"
    assert last_pass([passed], [later]) == "it failed when it last ran"
    assert last_pass([later], [passed]) == ("b", {POLICY})


def test_a_pass_on_other_inputs_does_not_finish_a_batch():
    case = CASE | {"trials": 2}
    runs = [
        [trial(FILES | {"rules.md": text}, Reads(), name=text, case=case)] for text in ("1", "2")
    ]
    assert last_pass(*runs, case=case) == "it has no pass on record"


def test_what_stands_in_the_way_of_a_carry():
    passed = trial(FILES, read(POLICY))
    assert last_pass([passed], files=FILES) == "it is already passed"
    assert last_pass([passed], case=CASE | {"redline": True}) == "it is a red line"
    assert "edited since" in last_pass([passed], case=CASE | {"prompt": "Other"})
    assert "edited since" in last_pass([replace(passed, tested="")])
    assert "not admitted" in last_pass([passed], case=CASE | {"validated_by_4gate": "old"})
    assert "current content" in last_pass([passed], [trial(EDITED, Reads(), "failed", "c")])


def test_a_private_report_neither_carries_a_public_case_nor_gives_it_a_pass():
    write_private([CASE | {"id": "b", "prompt": "Ho"}], *map(str.encode, carried().values()))
    judged = assess([CASE], EDITED, CONFIG, private=True)
    assert judged.cases[0].state == "never_run"
    assert last_passes(judged, judged.cases[:1]) == {"a": "it has no pass on record"}
