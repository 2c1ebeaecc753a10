import jsonschema
import pytest
import yaml

from evalgit.base.errors import EvalgitError
from evalgit.suite.config import parse_config
from tests.suite.loading import ASKS, entries
from tests.support.project import SHOP_CASES, SHOP_CONFIG

PRIVATE = "Eval/golden_set.private.yaml"


def test_both_layouts_and_the_private_overlay(shop):
    shop.write("Eval/cases/deep/one.yml", "id: one\nprompt: a\nexpected_response_contains: b\n")
    shop.cases({"id": "listed", **ASKS}, path="Eval/cases/list.yaml")
    shop.cases({"id": "hidden", **ASKS, "prompt": "I am a@example.com"}, path=PRIVATE)
    stamped = shop.evalgit("validate", "--stamp", "--json").json["stamped"]
    assert sorted(stamped) == ["hidden", "listed", "one", "refund", "shipping"]
    assert shop.evalgit("validate", "--json").json["unstamped"] == []
    shop.commit()
    assert "hidden" not in shop.git("log", "-p").out


@pytest.mark.parametrize("path", ["Eval/cases/more.yaml", PRIVATE])
def test_a_repeated_id_names_both_places(shop, path):
    shop.cases({"id": "refund", **ASKS}, path=path)
    message = shop.evalgit("validate", code=2).err
    assert f"{path}:3" in message
    assert "Eval/golden_set.yaml:2" in message


@pytest.mark.parametrize("path", ["Eval/golden-set.yaml", "Eval/config.yml", "Eval/Cases/a.yaml"])
def test_a_misnamed_file_is_not_passed_over(shop, path):
    shop.write(path, "")
    assert f"does not read {path}" in shop.evalgit("validate", code=2).err


def test_a_linked_case_file_is_refused(shop):
    (shop.root / "Eval/cases").symlink_to("../elsewhere")
    assert "symlink" in shop.evalgit("validate", code=2).err


def test_the_c_locale_changes_nothing(project):
    project.cases({"id": "échange", **ASKS, "affected_by": "返品.md"})
    locale = {"LC_ALL": "C"}
    assert "matches no file" in project.evalgit("validate", code=1, env=locale).out


def test_no_cases_is_an_error(project):
    assert "no cases" in project.evalgit("validate", code=2).err


def test_a_misspelt_check_stops_the_run(shop):
    shop.append("Eval/golden_set.yaml", "    asertions: [Is polite]\n")
    message = shop.evalgit("run", code=2).err
    assert "Eval/golden_set.yaml:8: unknown key `asertions`. Did you mean `assertions`?" in message
    assert shop.machine.calls() == []


def test_drift_is_reported_and_does_not_block(project):
    project.write(
        "Eval/golden_set.yaml",
        """\
        categories: [billing]
        cases:
        - {id: a, category: billing, dimension: factual, prompt: a, assertions: x}
        - {id: b, category: biling, prompt: b, assertions: x}
        - {id: c, dimension: speed, prompt: c, assertions: x}
        """,
    )
    drift = project.evalgit("validate", "--json").json["drift"]
    assert [found["id"] for found in drift] == ["b", "c"]


SAMPLES = {
    "cases": (
        [
            SHOP_CASES,
            "",
            "{id: 7, prompt: p, expected_response_contains: 30 days, evaluators: keyword_match}",
            "[{id: a, tags: [no, 3.10], redline: true, verification: {gold: g, k: 3}}]",
            "{version: 2, x-base: &base {prompt: p}, cases: [{<<: *base, id: a}]}",
            "{id: a, scenario: {turns: [{input: hi}]}, decision_rubric: {a: b}}",
        ],
        [
            "{id: a, asertions: x}",
            "cases: [{prompt: p}]",
            "{id: a, tier: gold}",
            "{id: a, trials: 0}",
            "{y-base: 1, cases: []}",
        ],
    ),
    "config": (
        [SHOP_CONFIG, "", "{subject: {command: x, inputs: a.md}, gate: {warn_only: wip/*}}"],
        ["subjet: {}", "jobs: 0", "judge: {provider: nobody}"],
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_json_schema_agrees_with_the_loader(project, name):
    schema = project.evalgit("schema", name).json
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    load = entries if name == "cases" else lambda text: parse_config("c", text.encode())
    good, bad = SAMPLES[name]
    for text in good:
        load(text)
        validator.validate(yaml.safe_load(text))
    for text in bad:
        assert not validator.is_valid(yaml.safe_load(text)), text
        with pytest.raises(EvalgitError):
            load(text)
