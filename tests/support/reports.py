"""Reports that a test makes without a run."""

import json

import msgspec

from evalgit.evidence.reports import parse_report, sealed_fields


def sealed(fields):
    """The JSON of a report with these fields, and the seal that fits them."""
    fields = msgspec.to_builtins(fields)
    report = parse_report("a test's report", json.dumps(fields).encode())
    own = msgspec.to_builtins(sealed_fields(report))
    if "used" in own:
        fields = fields | {"used": own["used"], "cases": own["cases"]}
    return json.dumps({**fields, "seal": own["seal"]}, separators=(",", ":"))
