"""What each field is for, which decides whether digests and the weakening review count it.

A field with no role counts in every digest, and to change it is a weakening.
"""

from typing import Literal

from evalgit.suite.check_kinds import FIELDS

Role = Literal["label", "lifecycle", "asked", "check", "term", "binding"]


def _all(role: Role, names: str) -> dict[str, Role]:
    return dict.fromkeys(names.split(), role)


CASE_ROLES: dict[str, Role] = {
    **_all("label", "id title category dimension level source purpose eval_method tags notes"),
    **_all("label", "promoted_from validated_by_4gate"),
    **_all("lifecycle", "tier archive_reason gating redline trials min_pass scenario_timeout"),
    **_all("asked", "prompt scenario allowed_tools workspace skills plugins"),
    **_all("asked", "setup path mcp_config dependencies"),
    **_all("asked", "dataset rows"),  # Each row is a case without them.
    "min_pass_rate": "lifecycle",
    # These choose settings and files, which the digest covers by their content.
    **_all("binding", "subject affected_by inputs"),
    **_all("term", "evaluators verification vars bootstrap_check"),
    "negative_example": "check",
    **{path: field.role for path, field in FIELDS.items()},
    "skill": "asked",  # A trial ends when it fires, so its answer suits no other case.
}
CONFIG_ROLES = {
    **_all("label", "jobs answers guard privacy health monitor sessions"),
    **_all("lifecycle", "trials min_pass gate ignore_suites"),
    **_all("binding", "subject subjects judge embedder"),
}
# Of a subject or a judge. A term shapes the answer; `inputs` count by their content.
RESPONDER_ROLES = {
    **_all("term", "command output python provider model base_url region system max_tokens"),
    **_all("term", "workspace skills plugins temperature agent env"),
    **_all("term", "setup path mcp_config dependencies"),
    **_all("term", "http method headers body response tools params api isolate"),
    **_all("label", "timeout executable interpreter api_key_env free"),
    "inputs": "binding",
    "observe": "term",  # What was taken on trust must not count once reads are observed.
}
