"""Programs that run another one."""

import pytest

from evalgit.base.executions import executions


def ends(line, program):
    return [(e.is_sure, e.ok) for e in executions(line, True) if e.words[:1] == [program]]


@pytest.mark.parametrize(
    "wrapper",
    [
        *("pnpm exec", "pnpm --filter web exec", "pnpm dlx", "pnpm", "npm exec --", "bunx"),
        *("yarn", "yarn run", "yarn --cwd web", "bundle exec", "poetry run", "coverage run -m"),
        "uv run python -m coverage run --source src -p -m",
    ],
)
def test_the_inner_program_ran(wrapper):
    assert ends(f"{wrapper} check -q", "check") == [(True, True)]


@pytest.mark.parametrize(
    "wrapper", ["yarn add", "pnpm rm", "npm install", "coverage report -m", "uv run --help"]
)
def test_a_program_that_is_only_named_did_not(wrapper):
    assert (True, True) not in ends(f"{wrapper} check", "check")


def test_a_package_managers_own_command_is_no_program():
    assert not ends("pnpm rm left-pad", "rm")
