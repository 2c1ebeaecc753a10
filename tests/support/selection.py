"""Which tests `make test` leaves to `make test-all`, and how many workers run them."""

import os
from collections import defaultdict

import pytest

_LEFT_OUT = pytest.StashKey[int]()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        # Only through this fixture can a test reach a download or a browser.
        if "outer_environment" in item.fixturenames:
            item.add_marker("installs")
    _mark_further_variants(items)
    collected = len(items)
    yield
    if hasattr(config, "workeroutput"):
        config.workeroutput["left_out"] = collected - len(items)


def _mark_further_variants(items):
    """The first and the last are kept, as those differ in every parameter."""
    variants = defaultdict(list)
    for item in items:
        if item.get_closest_marker("two_variants") and not item.get_closest_marker("exhaustive"):
            variants[item.function].append(item)
    for of_one_test in variants.values():
        for item in of_one_test[1:-1]:
            item.add_marker("exhaustive")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One to spare, since some tests wait for a timeout."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    node.config.stash[_LEFT_OUT] = getattr(node, "workeroutput", {}).get("left_out", 0)


def pytest_terminal_summary(terminalreporter, config):
    """With workers, pytest itself does not count what was deselected."""
    if count := config.stash.get(_LEFT_OUT, 0):
        terminalreporter.write_line(f"{count} deselected; `make test-all` runs every test")
