"""Reports that a test makes without a run."""

import json

import msgspec

from evalgit.evidence.reports import expected_seal, sealed_fields, skim_report

_NAME = "a test's report"


def sealed(fields):
    """The JSON of a report with these fields, and the seal that fits them."""
    fields = msgspec.to_builtins(fields)
    report = skim_report(_NAME, msgspec.json.encode(fields))
    if any(result.used for result in report.cases):
        fields |= msgspec.to_builtins(sealed_fields(report))
    else:
        fields["seal"] = expected_seal(_NAME, report)
    return json.dumps(fields, separators=(",", ":"))
