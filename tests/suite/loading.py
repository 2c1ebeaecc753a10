"""Short ways to load cases in this process."""

import json

from evalgit.git.repository import Repository
from evalgit.suite import layout
from evalgit.suite.config import Privacy
from evalgit.suite.parsing import parse_case_file
from evalgit.suite.validation import validate

ASKS = {"prompt": "Hello?", "expected_response_contains": ["hi"]}


def entries(text, **privacy):
    content = text if isinstance(text, bytes) else text.encode()
    return parse_case_file(layout.GOLDEN_SET, content, Privacy(**privacy)).entries


def entry(**fields):
    return entries(json.dumps({"id": "a", **fields}, ensure_ascii=False))[0]


def refusals(project):
    """What admission holds against each refused case of the working tree."""
    found = {}
    for refused, problem in validate(Repository(str(project.root)), stamp=False).refused:
        found[refused.case.id] = (
            found.get(refused.case.id, "") + f"{problem.gate}: {problem.message}\n"
        )
    return found
