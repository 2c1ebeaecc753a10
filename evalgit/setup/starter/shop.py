"""The demo's project: a support bot that answers from its rules file."""

from evalgit.suite import layout

RULES_FILE = "AGENTS.md"

FIRST_RULE = "You can return any item within 30 days."
BROKEN_RULE = "You can return any item, no questions asked."
FIXED_RULE = "You can return any item within 30 days, no questions asked."

_RULES = f"""\
# Support rules

- {FIRST_RULE}
- Shipping is free on orders over $50.
"""

_BOT = f'''\
"""A stand-in for a model: it answers with the rule that is closest to the question."""

import re
import sys
from pathlib import Path


def words(text):
    return set(re.findall(r"[a-z]{{4,}}", text.lower()))


question = words(sys.stdin.read())
lines = Path("{RULES_FILE}").read_text(encoding="utf-8").splitlines()
rules = [line[2:] for line in lines if line.startswith("- ") and words(line) & question]
print(max(rules, key=lambda rule: len(words(rule) & question), default="I do not know."))
'''

_CONFIG = f"""\
subject:
  command: python3 bot.py    # prompt on stdin, answer on stdout
  inputs: [/{RULES_FILE}]       # a change here makes the answers stale
"""

_CASES = """\
cases:
  - id: refund-window
    prompt: How long do I have to return a jacket?
    expected_response_contains: [30 days]

  - id: free-shipping
    prompt: When is shipping free?
    expected_response_contains: [$50]
"""

FILES = {RULES_FILE: _RULES, "bot.py": _BOT, layout.CONFIG: _CONFIG, layout.GOLDEN_SET: _CASES}
