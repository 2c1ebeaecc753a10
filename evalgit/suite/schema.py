"""A case, with what the table of check kinds says of it, and a file of cases."""

from typing import Any

from evalgit.suite.check_kinds import KINDS, CheckKind
from evalgit.suite.fields import CaseFields, Method, Record
from evalgit.suite.roles import CASE_ROLES

_JUDGED = [kind for kind in KINDS if kind.reads == "judge"]
_ON_FILES = [kind for kind in KINDS if kind.reads in ("workspace", "changes")]
_ON_CALLS = [kind for kind in KINDS if kind.reads == "trajectory"]
JUDGED_CHECKS = tuple(name for kind in _JUDGED for name in kind.names)
WORKSPACE_CHECKS = tuple(name for kind in KINDS if kind.reads == "workspace" for name in kind.names)

DIMENSIONS = (
    "factual_accuracy",
    "judgment_quality",
    "context_utility",
    "compliance",
    "capability",
    "recovery",
)
_SHORT_DIMENSIONS = dict(zip(("factual", "judgment", "utility"), DIMENSIONS, strict=False))


def full_dimension(name: str) -> str:
    return _SHORT_DIMENSIONS.get(name.lower(), name.lower())


class Case(CaseFields, frozen=True):
    """One thing that the agent must keep doing."""

    # YAML reads `assertions: # Is kind` as a key with no value. As absent, it would drop a check.
    never_blank = frozenset(name for name, role in CASE_ROLES.items() if role == "check")

    @property
    def kinds(self) -> list[CheckKind]:
        """The checks that the fields call for, cheapest first."""
        return [kind for kind in KINDS if kind.applies(self)]

    @property
    def checks(self) -> list[str]:
        return [kind.name(self) for kind in self.kinds]

    @property
    def reads(self) -> set[str]:
        return {kind.reads for kind in self.kinds}

    @property
    def is_judged(self) -> bool:
        return self._has_any(_JUDGED)

    @property
    def reads_files(self) -> bool:
        return self._has_any(_ON_FILES)

    @property
    def judged_checks(self) -> list[str]:
        return [name for name in self.checks if name in JUDGED_CHECKS]

    @property
    def method(self) -> Method:
        if self.eval_method:
            return self.eval_method
        if self._has_any(_ON_CALLS):
            return "behavior"
        return "llm" if self.is_judged else "programmatic"

    def _has_any(self, kinds: list[CheckKind]) -> bool:
        for kind in kinds:  # noqa: SIM110 (the gate asks this of every case)
            if kind.applies(self):
                return True
        return False


class CaseList(Record, frozen=True):
    """A file of cases."""

    cases: list[Case] | None = None
    version: str | None = None
    last_updated: str | None = None
    categories: Any = None
    dimensions: Any = None
    eval_methods: Any = None
    evaluator_types: Any = None
