"""One whole audit."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

from evalgit.curation.audit import weaknesses
from evalgit.curation.audit.ageing import aged
from evalgit.curation.audit.coverage import Part, coverage, gaps
from evalgit.curation.audit.duplicates import near_duplicates
from evalgit.curation.audit.findings import TITLES, Finding
from evalgit.suite.admission import Admission


class Audit(Struct, frozen=True):
    cases: int
    findings: list[Finding]
    coverage: list[Part]
    notes: list[str]  # What could not be looked at.

    @property
    def groups(self) -> dict[str, list[Finding]]:
        """The findings under the title of each kind, the most pressing first."""
        return {
            title: [finding for finding in self.findings if finding.kind == kind]
            for kind, title in TITLES.items()
        }

    @property
    def states(self) -> Counter[str]:
        return Counter(part.state for part in self.coverage)

    @property
    def states_by_file(self) -> list[tuple[str, Counter[str]]]:
        """The files with the most gaps come first."""
        files: dict[str, Counter[str]] = {}
        for part in self.coverage:
            files.setdefault(part.file, Counter())[part.state] += 1
        return sorted(files.items(), key=lambda item: item[1]["protected"] - item[1].total())


def survey(admission: Admission, flake_rates: Mapping[str, float]) -> Audit:
    suite = admission.suite
    suite.snapshot.below("")  # One listing serves every ref.
    entries = [entry for entry in suite.entries.values() if entry.case.tier != "archived"]
    admission.prefetch(entries)
    refusals = list(weaknesses.refusals(admission, entries))
    refused = {finding.name for finding in refusals}
    gating = [each.case for each in entries if each.case.is_gating and each.case.id not in refused]
    parts = coverage(admission, gating)
    old, notes = aged(admission, entries)
    findings = [
        *refusals,
        *old,
        *weaknesses.weak_cases(suite, entries, flake_rates),
        *near_duplicates(entries),
        *weaknesses.drifted(suite),
        *weaknesses.empty_dimensions(suite),
        *gaps(parts),
    ]
    kinds = list(TITLES)
    findings.sort(key=lambda finding: kinds.index(finding.kind))
    return Audit(len(entries), findings, parts, notes)
