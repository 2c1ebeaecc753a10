"""What came before a case's prompt."""

import pytest

from evalgit.suite.case_gates import case_problems
from evalgit.suite.fields import Message, Scenario
from evalgit.suite.schema import Case
from tests.support.model_apis import ModelServer, config, verdicts
from tests.support.subjects import case

SAID = [("system", "Be terse."), ("user", "I am Ada."), ("assistant", "Hello.")]
MESSAGES = [{"role": role, "content": text} for role, text in SAID]


def test_the_subject_and_the_judge_see_them_and_an_edit_asks_again(project):
    with ModelServer("openai", lambda request: verdicts(True)) as judge:
        subject = {"command": "tee -a ~/heard >/dev/null; echo Ada", "inputs": []}
        project.write("Eval/config.yaml", config(subject=subject, judge=judge.settings()))
        asked = {"prompt": "Who am I?", "scenario": {"messages": MESSAGES}}
        project.cases({"id": "one", **asked, "assertions": ["It knows."]})
        project.commit()
        project.record()
        heard = project.machine.home / "heard"
        assert heard.read_text() == (
            "System: Be terse.\n\nUser: I am Ada.\n\nAssistant: Hello.\n\nUser: Who am I?"
        )
        assert all(text in judge.prompts[0] for _, text in SAID)
        project.replace("Eval/golden_set.yaml", "terse", "kind")
        project.evalgit("run")
        assert "Be kind." in heard.read_text()


def test_an_agent_takes_only_a_system_prompt(project):
    project.write("Eval/config.yaml", config(subject={"agent": "claude", "model": "m"}))
    project.cases(case("one", scenario={"messages": MESSAGES[:1]}))
    project.evalgit("validate")
    project.cases(case("one", scenario={"messages": MESSAGES}))
    assert "takes only `system`" in project.evalgit("validate", code=1).text


@pytest.mark.parametrize(
    ("prompt", "said", "cause"),
    [
        (None, SAID, "before a prompt"),
        ("a", SAID[::-1], "comes first"),
        ("a", [("user", "")], "empty"),
    ],
)
def test_faulty_messages(prompt, said, cause):
    scenario = Scenario(prompt=prompt, messages=[Message(*each) for each in said])
    faulty = Case("a", scenario=scenario, expected_response_contains=["yes"])
    assert cause in case_problems(faulty, None)[0].message


def test_a_row_fills_them_in(project):
    project.write("Eval/config.yaml", config(subject={"command": "cat"}))
    scenario = {"messages": [{"role": "user", "content": "I am {{who}}."}]}
    fields = {"scenario": scenario, "expected_response_contains": ["I am {{who}}"]}
    project.cases(case("one", rows=[{"who": "Ada"}, {"who": "Bo"}], **fields))
    project.commit()
    assert project.evalgit("run", "--json").states == {"one": "passed"}
