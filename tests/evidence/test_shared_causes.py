import pytest

"""Cases with files of their own share the work of naming a cause, but never each other's cause."""


@pytest.mark.slow
def test_each_case_names_the_shared_edit_and_only_its_own(shop):
    asks = {"prompt": "Can I return a jacket?", "expected_response_contains": ["30 days"]}
    for name in "abc":
        shop.write(f"{name}.md", name)
    shop.cases(*({"id": name, **asks, "affected_by": [f"{name}.md"]} for name in "abc"))
    shop.record()
    shop.append("rules.md", "Be brief.\n")
    shop.append("b.md", "More.\n")
    assert shop.evalgit("status", "--json").reasons == {
        "a": "rules.md changed",
        "b": "b.md, rules.md changed",
        "c": "rules.md changed",
    }
    shop.evalgit("run")
    shop.git("commit", "-qm", "Half of the edit", "rules.md")
    reasons = shop.evalgit("gate", "--json", code=1).reasons
    assert [name for name in "abc" if "changes to b.md" in reasons[name]] == ["b"]
