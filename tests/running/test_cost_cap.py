import pytest

from evalgit import EvalgitError, Project
from tests.suite.test_rows import SET, scripted_agent


def test_it_stops_starting_trials_and_keeps_whole_batches(project):
    asked = scripted_agent(project, trials=2, jobs=1)

    done = project.evalgit("run", "--max-cost", "0.4", "--json", code=1)

    assert asked() == ["ship it", "ship it"]
    assert done.json["cases"][0]["rows"] == {"passed": 1, "total": 3}
    assert "may pass that by one trial for each of `jobs`" in done.err
    assert "Stopped at --max-cost 0.4, with $0.5000 reported" in done.err
    project.evalgit("run")
    assert asked() == ["ship now", "ship now", "undo it", "undo it"]


def test_the_api_has_it_too(project):
    scripted_agent(project, jobs=1)

    ran = Project(project.root).run(max_cost=0.25)

    assert (ran.capped, ran.trials, ran.succeeded) == (True, 1, False)
    with pytest.raises(EvalgitError, match="number of dollars"):
        Project(project.root).run(max_cost=float("nan"))


def test_it_is_refused_where_it_would_do_nothing(project):
    project.write("Eval/config.yaml", "subject: {command: touch ../asked}\n")
    project.cases({"id": "a", "prompt": "Hi", "expected_response_contains": ["Hello"]})

    assert "would do nothing" in project.evalgit("run", "--max-cost", "1", code=2).err
    with pytest.raises(EvalgitError, match="no cost is reported for the subject"):
        Project(project.root).run(max_cost=1)
    assert not (project.root / "../asked").exists()


def test_it_names_the_calls_that_it_cannot_count(project):
    scripted_agent(project, subjects={"bot": {"command": "cat"}})
    other = {"id": "a", "subject": "bot", "prompt": "Hi", "expected_response_contains": ["Hi"]}
    project.cases(SET, other)

    assert project.evalgit("run", "--max-cost", "9").err.count("bot reports no cost") == 1
