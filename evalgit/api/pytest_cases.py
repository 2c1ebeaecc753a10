"""Each case as a test of pytest's."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from evalgit.api.project import Project
from evalgit.api.records import Case, Verdict
from evalgit.base.errors import EvalgitError
from evalgit.base.terminal import printable
from evalgit.evidence.verdict import NOT_BLOCKING
from evalgit.git.repository import Repository


class CaseTest(pytest.Item):
    def __init__(self, *, case: Case, **options: Any) -> None:
        super().__init__(**options)
        self.case = case
        self.add_marker("evalgit")

    def runtest(self) -> None:
        if self.case.state == "carried":
            pytest.skip(printable(f"carried: {self.case.reason}"))
        if self.case.state != "passed":
            message = printable(f"{self.case.state.replace('_', ' ')}: {self.case.reason}")
            if not self.case.gating:
                pytest.xfail(f"only watched; {message}")
            pytest.fail(message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.line - 1, self.name


class Cases(pytest.Collector):
    def __init__(self, *, project: Project, folder: str, **options: Any) -> None:
        super().__init__(**options)
        self._project = project
        self._folder = folder

    def collect(self) -> Iterator[CaseTest]:
        try:
            verdict = self._project.status()
            top = Path(Repository(self._folder).top)
        except EvalgitError as error:
            raise self.CollectError(printable(str(error))) from None
        for case in (*verdict.cases, *_faults(verdict)):
            yield CaseTest.from_parent(self, name=case.id, case=case, path=top / case.path)


class CasesAsTests:
    """The plugin proper, which is registered only when it is asked for."""

    def __init__(self, config: pytest.Config) -> None:
        self._folder = str(config.invocation_params.dir)
        self._project = Project(self._folder)
        self._runs = config.getoption("evalgit_run")
        config.addinivalue_line("markers", "evalgit: an eval case")
        # Each worker would pay for the same cases.
        if self._runs and config.getoption("dist", "no") != "no":
            raise pytest.UsageError("--evalgit-run runs cases in parallel by itself; leave out -n")

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            place = {"project": self._project, "folder": self._folder}
            report.result.append(
                Cases.from_parent(collector, name="evalgit", nodeid="evalgit", **place)
            )
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if not self._runs or session.config.getoption("collectonly") or session.testsfailed:
            return
        tests = {item.case.id: item for item in session.items if isinstance(item, CaseTest)}
        if not (ids := [name for name, test in tests.items() if _lacks_evidence(test.case)]):
            return
        try:
            ran = self._project.run(ids)
        except EvalgitError as error:
            raise pytest.UsageError(printable(f"evalgit: {error}")) from None
        for case in ran.cases:
            tests[case.id].case = case
        if ran.unverified:
            faults = (f"evalgit: {each.suite}: {each.message}" for each in ran.unverified)
            raise pytest.UsageError(*map(printable, faults))


def _lacks_evidence(case: Case) -> bool:
    is_board = case.path.endswith("/board.yaml") and "board:" in case.id
    return case.state in ("stale", "never_run", "unstamped", "error") and not is_board


def _faults(verdict: Verdict) -> Iterator[Case]:
    """What blocks though no case does, so that pytest is never green where the gate is not."""
    reasons = {each.suite: each.message for each in verdict.unverified}
    gating = {case.suite for case in verdict.cases if case.gating}
    nothing = "no case gates, so nothing is proven"
    reasons |= {case.suite: nothing for case in verdict.cases if case.suite not in gating}
    blocks = any(case.gating and case.state not in NOT_BLOCKING for case in verdict.cases)
    if not (verdict.green or reasons or blocks):
        reasons["."] = f"in one suite {nothing}"
    for suite, reason in reasons.items():
        path = str(Path(suite, "Eval"))
        yield Case(
            id=path, suite=suite, state="blocked", gating=True, reason=reason, path=path, line=1
        )
