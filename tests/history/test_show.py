import pytest


@pytest.mark.slow
def test_a_commit_a_run_and_a_case(machine):
    shop = machine.project().with_shop()
    shop.record()
    shop.replace("rules.md", "30 days", "14 days")
    shop.record(code=1)
    assert shop.evalgit("show", "HEAD~", "--json").json["verdict"] == "green"
    text = shop.evalgit("show", "HEAD").out
    assert "passed -> failed: refund" in text
    assert "rules.md changed" in text

    report = shop.reports()[-1]
    for name in (report.stem, report.stem[-8:], f"Eval/EvalHistory/{report.name}"):
        assert "1 of 2 trials passed" in shop.evalgit("show", name).out
    assert shop.evalgit("show", report.name, "--json").json["run_id"] == report.stem

    shop.git("branch", "refund")
    assert shop.evalgit("show", "refund", "--json").json["id"] == "refund"
    assert "no commit or run" in shop.evalgit("show", "nothing", code=2).err

    shop.write("Eval/golden_set.yaml", "cases: [")
    assert "Blocked by 1" in shop.evalgit("show", "HEAD").out
    assert "golden_set.yaml" in shop.evalgit("show", "shipping", code=2).err
