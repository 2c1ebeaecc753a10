from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgit.evidence.assessment import Assessment
from evalgit.evidence.reports import Report, Result
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.history.metrics import Dimension, flake_rates, health, velocity
from evalgit.suite.config import Config, Scoring
from evalgit.suite.schema import Case
from tests.support.subjects import case, with_bot


def health_of(rows, **weights):
    cases = [
        SimpleNamespace(entry=SimpleNamespace(case=Case(id="a", dimension=name)), state=state)
        for name, state in rows
    ]
    suite = SimpleNamespace(config=Config(health=Scoring(weights)))
    return health(SimpleNamespace(whole_cases=cases, suite=suite))


def report(*rows):
    rest = {"batch": "", "evaluator": "", "eval_method": "", "duration_ms": 0, "notes": ""}
    keys = ("id", "digest", "trial", "status")
    results = [Result(**dict(zip(keys, row.split(), strict=True)), **rest) for row in rows]
    return Report(format=1, cases=results)


def test_health_is_a_weighted_mean_that_counts_cases_with_no_dimension():
    rows = [("factual", "passed"), ("factual_accuracy", "error"), (None, "passed")]
    found = health_of(rows, factual=3)
    assert found.score == 62.5
    assert found.dimensions["factual_accuracy"] == Dimension(1, 2, 50, 3)
    assert found.dimensions["unassigned"] == Dimension(1, 1, 100, 1)
    assert health_of([]).score == 0


_DIMENSION = st.sampled_from([None, "compliance", "judgment"])


@given(
    st.lists(st.tuples(_DIMENSION, st.sampled_from(["passed", "failed"]))),
    _DIMENSION,
    st.sampled_from(["error", "stale", "never_run", "unstamped"]),
)
def test_a_missing_result_scores_as_a_failure_and_never_raises_health(rows, name, state):
    score = health_of([*rows, (name, state)], compliance=4).score
    assert score == health_of([*rows, (name, "failed")], compliance=4).score
    assert score <= health_of(rows, compliance=4).score


def test_only_disagreement_on_one_digest_is_a_flake():
    first = report("a x 1 passed", "a x 2 passed", "a x 3 failed", "fixed y 4 failed")
    second = report("a x 5 passed", "a x 6 error", "fixed z 7 passed", "fixed z 8 passed")
    assert flake_rates([first, second, first]) == {"a": 0.25, "fixed": 0}


@pytest.mark.slow
def test_velocity_multiplies_its_factors_and_names_the_unknown(project):
    with_bot(project, "print('no' if prompt.startswith('two') else 'yes')")

    def measure(**options):
        repo = Repository(str(project.root))
        return velocity(repo, Assessment(Snapshot.of_worktree(repo)), **options)

    assert measure().unknown == ("coverage_growth", "correction_decay")
    project.commit(env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    project.cases(case("one"), case("two"))
    project.record(code=1)
    found = measure(corrections=(5, 1))
    assert (found.pass_rate, found.coverage_growth, found.correction_decay) == (0.5, 2, 3)
    assert (found.value, found.unknown) == (3, ())
