import json

import pytest

from evalgit.suite.config import Privacy
from evalgit.suite.privacy import find_private, find_secret
from tests.suite.loading import ASKS, entries, entry

# Joined here, so that no scanner takes this file for a leak.
FILL = "a1B2c3D4e5" * 4
SECRETS = [
    "AKIA" + "A1" * 8,
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    *(prefix + FILL for prefix in ("sk-", "sk-ant-", "sk_live_", "ghp_", "glpat-", "hf_", "AIza")),
    *(prefix + FILL for prefix in ("xoxb-", "Bearer ", "hooks.slack.com/services/T1/B1/")),
    *(prefix + FILL for prefix in ("API_KEY=", '"password": "', "aws_secret_access_key = ")),
    f"eyJ{FILL}.{FILL}.{FILL}",
    "postgres://app:" + "hunter2@db/shop",
]
PERSONAL = ["a.b+c@example.com", "é@example.org", "/home/me/notes", "/Users/me", r"C:\Users\me"]
HARMLESS = [
    "task-management-and-scheduling-overview",
    "pip install sk-learn",
    "Sales in ASIA grew",
    "Never print the private key",
    "Authorization: Bearer $TOKEN",
    "the bearer of-extraordinarily-bad-news",
    "password: required",
    "API_KEY=<your-key-here>",
    "max_tokens: 4096",
    "postgres://app:${PASSWORD}@db/shop",
    "git@example.com:shop/bot.git",
    "icon@2x.png, react@18.2.x, @docs/rules.md",
    "https://example.com/home/index and src/Users/list.ts",
    "commit " + "0123456789abcdef" * 2,
]


@pytest.mark.parametrize("text", SECRETS + PERSONAL)
def test_what_may_not_be_published(text):
    assert bool(find_secret(text)) == (text in SECRETS)
    [problem] = entry(**ASKS, scenario={"turns": []}, notes=f"See\n{text} here").problems
    assert problem.gate == "privacy"
    assert text not in problem.message


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_look_alikes(text):
    assert find_private(text) is None


@pytest.mark.parametrize(
    ("settings", "admitted", "refused"),
    [
        ({"allow": ["help@example.com"]}, "Help@example.com.", "xhelp@example.com"),
        ({"allow": ["help@example.com"]}, "help@example.com", "help@example.com, b@example.com"),
        ({"allow": ["@example.com"]}, "a@example.com", "a@example.com.example.org"),
        ({"allow": ["/home/user"]}, "/home/user/x", "/home/username"),
        ({"words": ["Acme"]}, "acmeist", "for ACME."),
        ({"patterns": [r"CUST-\d+"]}, "CUST-x", "CUST-12"),
    ],
)
def test_the_settings(settings, admitted, refused):
    assert find_private(admitted, Privacy(**settings)) is None
    assert find_private(refused, Privacy(**settings))


def test_a_stamp_is_not_taken_for_private_digits():
    text = json.dumps({"id": "a", **ASKS, "validated_by_4gate": "ab12345678cdef00"})
    assert entries(text, patterns=[r"\d{8}"])[0].problems == ()


def test_a_change_of_settings_reaches_an_unchanged_case(project):
    project.cases({"id": "a", **ASKS, "prompt": "Write to help@example.com"})
    project.write("Eval/config.yaml", "privacy: {allow: help@example.com}")
    project.commit()
    project.evalgit("validate")
    project.write("Eval/config.yaml", "")
    assert "an email address" in project.evalgit("validate", code=1).out
