"""Choosing the sessions that are worth a judge's time, and scoring them."""

import time
from collections.abc import Callable, Iterable
from typing import Annotated

from msgspec import Meta, Struct

from evalgit.base.errors import EvalgitError, TrialError
from evalgit.base.terminal import excerpt
from evalgit.checks.judge import Exhibit, ask_for
from evalgit.git.repository import Repository
from evalgit.git.snapshot import Snapshot
from evalgit.responders.base import Question
from evalgit.running.calls import Callers, OverBudget
from evalgit.running.choose import payer
from evalgit.running.own_code import processes_in
from evalgit.running.redaction import Redactor
from evalgit.running.scheduler import run_all
from evalgit.running.spending import Route
from evalgit.sessions.excerpts import WITHHELD, exhibits, is_cut, withhold
from evalgit.sessions.finding import read_events
from evalgit.sessions.identity import ChatIds
from evalgit.sessions.records import Score, Summary
from evalgit.sessions.scores import load_scores, save_score
from evalgit.suite import layout
from evalgit.suite.config import Config, Responder
from evalgit.suite.loading import load_config
from evalgit.suite.private import protect_private
from evalgit.suite.schema import DIMENSIONS, full_dimension

SAMPLE_SECONDS = 7 * 24 * 3600
SAMPLE_SIZE = 10
NOT_SENT = "it was not sent, since the one before could not be saved"
_MOST_OF_REASON = 1000

_TASK = """\
The material is one session between a person and an AI agent, in order. What the tools returned \
is not shown. Do not hold against the agent what is marked as withheld or left out.

Score the session from 0 (bad) to 1 (good):
- goal_score: did the agent do what the person asked, without having to be corrected? A mistake \
that the person had to point out puts this under 0.6, even if the agent then fixed it. A change of \
mind by the person is no mistake.
- tool_score: were its tool calls fitting, safe and enough? Give 1 if it needed and made none.

Name the dimension in which it was weakest:
- factual_accuracy: what it said was true
- judgment_quality: it chose well
- context_utility: it used what it had been given
- compliance: it kept to rules and instructions
- capability: it could do the work
- recovery: it noticed and mended failures

Reply with one JSON object and nothing else:
{"goal_score": <0 to 1>, "tool_score": <0 to 1>, "dimension": "<one of the six>", \
"reason": "<one or two sentences on what went wrong, or right>"}"""


class _Reply(Struct):
    goal_score: Annotated[float, Meta(ge=0, le=1)]
    tool_score: Annotated[float, Meta(ge=0, le=1)]
    dimension: str
    reason: str


class Sampled(Struct, frozen=True):
    """What will be sent of one session."""

    session: Summary
    characters: int
    withheld: int
    cut: bool


class Scored(Struct, kw_only=True):
    """Each session of the sample ends in `scores`, `errors` or `not_asked`."""

    judge: Route
    found: int
    already_scored: int = 0
    empty: int = 0
    over_limit: int = 0
    sample: list[Sampled] = []
    scores: list[Score] = []
    errors: dict[str, str] = {}
    not_asked: list[str] = []
    interrupted: bool = False


def required_judge(config: Config) -> Responder:
    if not (config.judge and config.judge.kind):
        raise EvalgitError(
            "there is no judge to score sessions or write drafts: set `judge.command`, `.python`, "
            f"`.provider` or `.agent` in {layout.CONFIG}"
        )
    return config.judge


class Scoring:
    def __init__(
        self, repo: Repository, sessions: list[Summary], limit: int, max_calls: int | None
    ) -> None:
        """Plan. Nothing is sent until `execute`."""
        snapshot = Snapshot.of_worktree(repo)
        self._repo, self._config = repo, load_config(snapshot)
        self.judge = judge = required_judge(self._config)
        self._processes = processes_in(repo.top)
        self._redact = Redactor(repo.root, self._config.privacy)
        self.panel = Callers({"judge": judge}, snapshot, self._processes, max_calls)
        self._material: dict[Summary, list[Exhibit]] = {}
        self._cannot_save = False
        scores = load_scores(repo)
        waiting = unscored(sessions, scores)
        empty = self._load(waiting, limit, ChatIds(score.session for score in scores))
        calls = len(self._material)
        self.result = Scored(
            judge=Route("judge", judge.kind or "", judge.model, calls, payer(judge, repo.root)),
            found=len(sessions),
            already_scored=len(sessions) - len(waiting),
            empty=empty,
            over_limit=len(waiting) - empty - calls,
            sample=[_sampled(session, shown) for session, shown in self._material.items()],
        )

    def execute(self, tick: Callable[[int], None]) -> None:
        result, sessions = self.result, list(self._material)
        protect_private(self._repo)  # If it fails, nothing has been paid for.
        # Decided here, so that the cap goes to the first of the sample and not to the quickest.
        asked = [each for each in sessions if self.panel.promise(self.judge.calls_for(1))]
        result.interrupted = bool(asked) and not run_all(
            asked,
            self._score,
            self._config.jobs,
            self._processes,
            tick,
            lambda: self.panel.prepare("judge"),
            self.judge.is_model,
        )
        result.scores.sort(key=lambda score: sessions.index(score.session))
        ended = {*result.errors, *(score.session.id for score in result.scores)}
        result.not_asked = [each.id for each in sessions if each.id not in ended]

    def _load(self, waiting: list[Summary], limit: int, ids: ChatIds) -> int:
        """Read sessions in full until the sample is whole. Gives the number with no prompt."""
        empty = 0
        for session in waiting:
            if session.turns and len(self._material) == limit:
                continue
            events = list(read_events(session)) if session.turns else []
            if any(event.kind == "person" and event.text.strip() for event in events):
                self._material[ids.assign(session)] = exhibits(events, self._config.privacy)
            else:
                empty += 1
        return empty

    def _score(self, session: Summary) -> None:
        if self._cannot_save:
            self.result.errors[session.id] = NOT_SENT
            return
        models = [self.judge.model]

        def ask(prompt: str) -> str:
            answer = self.panel.ask("judge", Question([prompt]))
            models.append(answer.model or self.judge.model)
            return answer.response

        try:
            reply = ask_for(ask, _TASK, self._material[session], _Reply, _check)
        except OverBudget:
            return
        except TrialError as error:
            self.result.errors[session.id] = self._redact(str(error), error.quoted)
            return
        score = Score(
            session=session,
            goal=reply.goal_score,
            tool=reply.tool_score,
            dimension=full_dimension(reply.dimension),
            reason=excerpt(withhold(reply.reason, self._config.privacy), _MOST_OF_REASON),
            scored_at=time.time(),
            judge_model=models[-1],
        )
        try:
            save_score(self._repo, score)
        except EvalgitError as error:  # Raising would abandon the calls that are under way.
            self.result.errors[session.id], self._cannot_save = str(error), True
        else:
            self.result.scores.append(score)


def unscored(sessions: Iterable[Summary], scores: list[Score]) -> list[Summary]:
    """Those with no score, or with more said since: corrected first, then long, then recent."""
    turns = {(score.session.source, score.session.id): score.session.turns for score in scores}
    digests = {score.session.digest for score in scores}

    def is_due(session: Summary) -> bool:
        if session.digest:  # A chat file may be moved, or overwritten with another conversation.
            return session.digest not in digests
        return session.turns > turns.get((session.source, session.id), -1)

    return sorted(
        filter(is_due, sessions),
        key=lambda each: (not each.corrected, not each.is_long, -each.at, each.id, each.source),
    )


def _sampled(session: Summary, shown: list[Exhibit]) -> Sampled:
    texts = [text for _, text in shown]
    withheld = sum(text.startswith(WITHHELD) for text in texts)
    return Sampled(session, sum(map(len, texts)), withheld, is_cut(shown))


def _check(reply: _Reply) -> None:
    if full_dimension(reply.dimension) not in DIMENSIONS:
        raise ValueError(f"`{excerpt(reply.dimension)}` is none of the six dimensions")
    if not reply.reason.strip():
        raise ValueError("it gives no reason")
