"""The audit of a suite, with what past runs say of its flakes."""

from evalgit.curation.audit.survey import Audit, survey
from evalgit.history.metrics import flake_rates
from evalgit.history.runs import all_reports
from evalgit.suite.admission import Admission

_MOST_RUNS = 100


def audit_of(admission: Admission) -> Audit:
    reports = all_reports(admission.suite.snapshot.repo, newest=_MOST_RUNS)
    return survey(admission, flake_rates(report for _, report in reports))
