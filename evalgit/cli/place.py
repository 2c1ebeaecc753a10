"""The suite that a command works on."""

from evalgit.git.repository import Repository
from evalgit.suite.discovery import enclosing_suite


def current_suite() -> Repository:
    """The one that holds the current folder, which `-C` has already changed."""
    return enclosing_suite(Repository())
