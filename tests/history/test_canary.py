import pytest


@pytest.mark.slow
def test_it_warns_records_nothing_and_fails_only_when_strict(shop):
    shop.append("Eval/config.yaml", "  free: true\n")
    shop.commit()
    assert shop.evalgit("canary", "--strict", "--json").json["passed"]
    assert shop.git("status", "--porcelain", "--ignored").out == ""
    assert shop.evalgit("run", "--dry-run", "--json").json["spending"]["cached_answers"] == 0
    shop.record()
    shop.replace("rules.md", "30 days", "14 days")
    assert "warning: refund failed" in shop.evalgit("canary").err
    states = shop.evalgit("canary", "--strict", "--json", code=1).states
    assert states == {"refund": "failed", "shipping": "passed"}
    assert len(shop.reports()) == 1


def test_it_never_calls_what_may_cost_and_says_that_it_checked_nothing(shop):
    assert "checked nothing" in shop.evalgit("canary").err
    assert "free: true" in shop.evalgit("canary", "--strict", code=2).text
    assert shop.machine.calls() == []


def test_a_broken_config_fails_a_deploy_only_when_strict(shop):
    shop.write("Eval/config.yaml", "subject: [")
    assert "config.yaml" in shop.evalgit("canary", "--json").json["error"]
    shop.evalgit("canary", "--strict", code=2)
