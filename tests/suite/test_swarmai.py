"""Golden sets in SwarmAI's form load as they are."""

import hashlib
import json

import yaml

from evalgit.suite.config import Privacy
from evalgit.suite.parsing import parse_case_file

CASE = {
    "id": "READS_FIRST",
    "purpose": {"en": "It reads the guide.", "zh": "它先读指南。"},
    "scenario": {"system": "swarmai", "prompt": "Plan the release"},
    "expected_trajectory": ["Read guide.md"],
    "decision_rubric": "PASS only if the plan follows the guide.",
    "evaluators": ["trajectory_capture"],
    "tier": "behavior",
    "eval_method": "behavior",
}


def loaded(**changes):
    case = CASE | changes
    body = json.dumps(case, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    case["validated_by_4gate"] = hashlib.sha256(body.encode()).hexdigest()[:16]
    content = yaml.safe_dump({"version": 2, "cases": [case]}).encode()
    (entry,) = parse_case_file("Eval/golden_set.yaml", content, Privacy()).entries
    assert entry.is_stamped
    return entry.case, " ".join(problem.message for problem in entry.problems)


def test_a_behaviour_case_is_admitted_and_judged_but_never_gates():
    case, problems = loaded(gating="gate")
    assert (problems, case.prompts, case.messages) == ("", ["Plan the release"], [])
    assert (case.is_live, case.is_judged, case.is_gating) == (True, True, False)


def test_what_cannot_be_run_or_would_be_ignored_is_refused_with_the_cause():
    assert "only SwarmAI" in loaded(bootstrap_check={"brain": "Shop", "documents": ["a.md"]})[1]
    assert "`messages`" in loaded(scenario={"system": "Be kind.", "prompt": "Hi"})[1]
    assert "red line" in loaded(redline=True)[1]
