from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.gate import ci_output


@pytest.fixture
def shop(machine):
    return machine.project().with_shop()


def outcomes(path):
    tests = ElementTree.parse(path).iter("testcase")
    return {test.get("name"): [child.tag for child in test] for test in tests}


@given(st.text(st.characters() | st.sampled_from("\x00\r\ud800\uffff<&]>")))
def test_junit_is_valid_whatever_the_text(text):
    document = ci_output._junit([ci_output.Row(text, "failed", text, True, text, 1)])
    assert len(list(ElementTree.fromstring(document).iter("failure"))) == 1


def test_a_failure_is_published_and_a_private_case_is_not(shop):
    shop.replace("rules.md", "30 days", "a week")
    secret = {"id": "hush", "prompt": "Any goods?", "expected_response_contains": ["plenty"]}
    shop.cases(secret, path="Eval/golden_set.private.yaml")
    junit, summary = shop.machine.tmp / "out.xml", shop.machine.tmp / "summary"
    summary.write_text("earlier\n")
    options = ("--json", "--junit", junit, "--format", "github")
    done = shop.evalgit("run", *options, code=1, env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert done.states["hush"] == "failed"
    assert outcomes(junit) == {"refund": ["failure"], "shipping": []}
    (note,) = [line for line in done.err.splitlines() if line.startswith("::")]
    assert note.startswith("::error file=Eval/golden_set.yaml,line=2,title=refund%3A failed::")
    assert summary.read_text().startswith("earlier\n\n### evalgit: blocked\n\n1 of 2 cases")
    assert "hush" not in summary.read_text()


def test_a_run_reports_its_own_outcome(shop):
    junit = shop.machine.tmp / "out.xml"
    shop.evalgit("run", "--shard", "1/2", "--junit", junit)
    assert outcomes(junit) == {"refund": []}
    shop.record()
    (shop.machine.home / "calls").unlink()
    (shop.machine.home / "calls").mkdir()  # The subject now crashes.
    shop.evalgit("run", "--all", "--junit", junit, code=1)
    assert outcomes(junit) == {"refund": ["error"], "shipping": ["error"]}
