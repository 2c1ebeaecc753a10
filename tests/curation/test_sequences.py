import itertools
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalgit.base.errors import EvalgitError
from evalgit.curation import tiers
from evalgit.curation.adding import add_cases
from evalgit.curation.listing import whole_suite
from evalgit.curation.promotion import promote
from evalgit.git.repository import Repository

VERBS = ("add", "draft", "publish", "ratify", "archive", "discard", "promote")
STEPS = st.lists(
    st.tuples(st.sampled_from(VERBS), st.sampled_from(["zq1", "zq2"])), min_size=5, max_size=9
)
BYSTANDER = "cases:\r\n-   id: zq0   # odd\r\n    prompt: 'zq0'\r\n"
NUMBERS = itertools.count()


def step(repo, model, verb, name):
    """Run a command, and change the model of id -> (tier, private) as it should change."""
    tier, private = model.get(name, (None, None))
    with suppress(EvalgitError):  # A wrong refusal shows as a difference from the model.
        if verb in ("add", "draft", "publish"):
            new = "active" if verb == "add" else "draft"
            case = {"id": name, "prompt": name, "expected_response_contains": "x", "tier": new}
            model.setdefault(name, (new, verb != "publish"))
            add_cases(repo, [case], public=verb == "publish", comments={name: f"on {name}"})
        elif verb == "ratify":
            model.update({name: ("active", private)} if tier == "draft" else {})
            tiers.ratify(repo, [name])
        elif verb == "archive":
            model.update({name: ("archived", private)} if tier else {})
            tiers.archive(repo, [name], "Done")
        elif verb == "discard":
            model.pop(name if tier == "draft" else "", None)
            tiers.discard(repo, [name])
        else:
            model.update({name: (tier, False)} if tier else {})
            promote(repo, name)


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(steps=STEPS)
@pytest.mark.slow
def test_nothing_leaks_is_lost_or_is_rewritten(machine, steps):
    project = machine.project(f"p{next(NUMBERS)}")
    private_set = project.write("Eval/golden_set.private.yaml", BYSTANDER.encode())
    model = {"zq0": (None, True)}
    add_cases(Repository(str(project.root)), [{"id": "d", "tier": "draft"}], public=False)
    tiers.discard(Repository(str(project.root)), ["d"])
    for verb, name in steps:
        step(Repository(str(project.root)), model, verb, name)
        entries = whole_suite(Repository(str(project.root))).entries
        assert {key: (e.case.tier, e.private) for key, e in entries.items()} == model
        assert all(entry.is_stamped for key, entry in entries.items() if key != "zq0")
        assert private_set.read_bytes().startswith(BYSTANDER.encode())
        paths = project.git("ls-files", "-co", "--exclude-standard").out.split()
        public = "".join(path + project.read(path) for path in paths)
        assert all((key in public) != private for key, (_, private) in model.items())
