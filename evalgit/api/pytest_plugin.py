"""`pytest --evalgit`. Every pytest run loads this module, so it only declares the options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("evalgit")
    group.addoption(
        "--evalgit", action="store_true", help="Show each eval case as a test, from its evidence."
    )
    group.addoption(
        "--evalgit-run",
        action="store_true",
        help="Like --evalgit, but first run the selected cases that lack evidence. This may spend.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("evalgit") or config.getoption("evalgit_run"):
        from evalgit.api.pytest_cases import CasesAsTests

        config.pluginmanager.register(CasesAsTests(config))
