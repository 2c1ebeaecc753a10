"""The agent CLI that `init` offers as subject and judge."""

import posixpath
import shutil
from dataclasses import dataclass

from evalgit.setup.starter.discovery import Found
from evalgit.suite.agent_profiles import PROFILES


@dataclass(frozen=True)
class Offer:
    agent: str
    model: str
    judge_model: str


def choose_agent(found: Found) -> Offer | None:
    """A CLI on PATH, by its name alone; first the one whose rules file is nearest the root."""

    def depth_of_rules(offer: Offer) -> float:
        own = (p for p in found.rules if posixpath.basename(p) == PROFILES[offer.agent].rules[0])
        return min((path.count("/") for path in own), default=float("inf"))

    offers = (Offer(agent, each.model, each.judge_model) for agent, each in PROFILES.items())
    installed = (offer for offer in offers if shutil.which(offer.agent))
    return min(installed, key=depth_of_rules, default=None)
