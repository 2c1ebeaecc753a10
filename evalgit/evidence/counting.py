"""Which recorded trials and carries count on a tree."""

from collections.abc import Mapping

from msgspec.structs import replace

from evalgit.evidence.reports import Report
from evalgit.evidence.used import View


def counting(reports: Mapping[str, Report], views: Mapping[str, View]) -> dict[str, Report]:
    """The reports, with only the batches and carries of these digests whose `used` holds."""
    lapsed = {
        (result.digest, result.batch)
        for report in reports.values()
        for result in report.cases
        if result.used and result.digest in views and not views[result.digest].holds(result.used)
    }
    return {
        path: replace(
            report,
            cases=[each for each in report.cases if (each.digest, each.batch) not in lapsed],
            carried=[
                each
                for each in report.carried
                if each.digest in views and views[each.digest].holds(each.used)
            ],
        )
        for path, report in reports.items()
    }
