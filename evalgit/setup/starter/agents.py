"""The agent CLI that `init` offers as subject and judge."""

import posixpath
import shutil
from dataclasses import dataclass

from evalgit.setup.starter.discovery import Found
from evalgit.suite.rules import RULES_FILE_OF


@dataclass(frozen=True)
class Offer:
    agent: str
    model: str
    judge_model: str  # Another one, since a model favours its own answers.


# Full ids: an alias moves to other models without making any result stale.
_OFFERS = (
    Offer("claude", "claude-sonnet-5-6", "claude-opus-5-6"),
    Offer("codex", "gpt-5.5", "gpt-6.3-astra"),
    Offer("gemini", "gemini-2.5-flash", "gemini-2.5-pro"),
)


def choose_agent(found: Found) -> Offer | None:
    """A CLI on PATH, by its name alone; first the one whose rules file is nearest the root."""

    def depth_of_rules(offer: Offer) -> float:
        own = (p for p in found.rules if posixpath.basename(p) == RULES_FILE_OF[offer.agent])
        return min((path.count("/") for path in own), default=float("inf"))

    installed = (offer for offer in _OFFERS if shutil.which(offer.agent))
    return min(installed, key=depth_of_rules, default=None)
