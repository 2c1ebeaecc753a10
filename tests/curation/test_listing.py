import hashlib
import json

from tests.curation.test_adding import add


def test_a_private_case_shows_only_its_labels(shop):
    add(shop, "hats", "--title", "Hush", "--source", "ticket:Hush")
    for arguments in (["list"], ["list", "--json"], ["show", "hats"], ["show", "hats", "--json"]):
        text = shop.evalgit("case", *arguments).out
        assert "hats" in text
        assert "Hush" not in text
    assert "Hush" in shop.evalgit("case", "show", "hats", "--private").out
    listed = shop.evalgit("case", "list", "--origin", "ticket", "--json").json
    assert listed["breakdowns"]["tier"] == {"active": 1}


def test_a_set_stamped_by_another_tool_loads(shop):
    case = {"id": "a", "prompt": "Où\nva?\n", "expected_response_contains": ["007"]}
    canonical = json.dumps(case, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    shop.write(
        "Eval/golden_set.yaml",
        f"""\
        version: 2
        categories: [sales]
        dimensions: [{{id: factual}}]
        cases:
        - id: a
          prompt: |
            Où
            va?
          expected_response_contains: 007
          validated_by_4gate: {hashlib.sha256(canonical.encode()).hexdigest()[:16]}
        """,
    )
    assert shop.evalgit("case", "show", "a", "--json").json["stamped"]
