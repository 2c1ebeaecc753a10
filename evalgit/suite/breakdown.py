"""How many cases there are of each kind, counted from the cases themselves."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from evalgit.suite.schema import Case, full_dimension

UNLABELLED = "unassigned"


def origin(case: Case) -> str:
    """The kind of source: `correction:3fa9` and `correction:77c1` are both `correction`."""
    return re.split(r"[:#]", case.source or "", maxsplit=1)[0].strip() or UNLABELLED


FACETS: dict[str, Callable[[Case], str]] = {
    "category": lambda case: case.category or UNLABELLED,
    "tier": lambda case: case.tier or "active",
    "method": lambda case: case.method,
    "dimension": lambda case: full_dimension(case.dimension or UNLABELLED),
    "origin": origin,
}


def labels(case: Case) -> dict[str, str]:
    return {facet: label(case) for facet, label in FACETS.items()}


def breakdowns(cases: Iterable[Case]) -> dict[str, dict[str, int]]:
    """For each facet, the number of cases under each label, most common first."""
    listed = list(cases)
    return {
        facet: dict(Counter(map(label, listed)).most_common()) for facet, label in FACETS.items()
    }
