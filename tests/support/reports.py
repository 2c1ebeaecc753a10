"""Reports that a test makes without a run."""

import json

from evalgit.evidence.reports import parse_report, seal


def sealed(fields):
    """The JSON of a report with these fields, and the seal that fits them."""
    report = parse_report("a test's report", json.dumps(fields).encode())
    checksum = seal(report.evidence, report.overruled, report.cases)
    return json.dumps({**fields, "seal": checksum}, separators=(",", ":"))
