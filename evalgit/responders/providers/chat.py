"""A conversation with a model, whichever API carries it."""

import re
import threading
from functools import partial
from typing import Protocol, TypeVar

import msgspec
from msgspec import Struct

from evalgit.base.errors import EvalgitError, TrialError, UnavailableError
from evalgit.base.files import decode
from evalgit.base.terminal import excerpt
from evalgit.evidence.answers import Answer, Usage
from evalgit.git.snapshot import Snapshot
from evalgit.responders.base import DEFAULT_TIMEOUT, Question
from evalgit.responders.providers.rejections import BadRequest
from evalgit.responders.providers.retries import Retries
from evalgit.suite import layout
from evalgit.suite.config import Responder
from evalgit.suite.refs import real_file

T = TypeVar("T")

_NORMAL_STOPS = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
_WORD = re.compile(r"[^\W_]{1,16}")
# No context window is this small, so a lower count is a server that does not count.
_SMALLEST_WINDOW = 256
_FEWEST_TOKENS_PER_WORD = 0.75


class Message(Struct, frozen=True):
    role: str
    content: str


class Completion(Struct, frozen=True):
    text: str | None
    stop: str | None
    model: str | None
    usage: Usage | None
    refusal: str | None = None


class Api(Protocol):
    def complete(self, system: str, messages: list[Message], timeout: float) -> Completion:
        """One attempt. Raises Transient when another may do better."""


class Chat:
    def __init__(
        self, api: Api, settings: Responder, system: str, stopping: threading.Event
    ) -> None:
        self._api = api
        self._settings = settings
        self._system = system
        self._retries = Retries(stopping)

    def prepare(self) -> None:
        pass

    def answer(self, question: Question) -> Answer:
        timeout = question.timeout or self._settings.timeout or DEFAULT_TIMEOUT
        system = "\n\n".join(filter(str.strip, [self._system, question.system]))
        messages = [Message(each.role, each.content) for each in question.earlier]
        usage: Usage | None = None
        try:
            for turn in question.turns:
                messages.append(Message("user", turn))
                reply = self._retries.call(partial(self._complete, system, messages, timeout))
                if reply.usage:
                    usage = usage + reply.usage if usage else reply.usage
                    sent = [system, *(message.content for message in messages)]
                    _require_whole_prompt(sent, reply.usage.input_tokens)
                messages.append(Message("assistant", _whole_text(reply)))
        except TrialError as error:
            error.usage = usage
            raise
        *earlier, last = (message.content for message in messages[len(question.earlier) + 1 :: 2])
        model = reply.model or self._settings.model
        return Answer(last, earlier=tuple(earlier), model=model, usage=usage)

    def _complete(self, system: str, messages: list[Message], timeout: float) -> Completion:
        try:
            return self._api.complete(system, messages, timeout)
        except BadRequest as error:
            if self._settings.temperature is not None and "temperature" in error.said.lower():
                raise UnavailableError.plain(
                    f"{self._settings.model} rejects this `temperature`: "
                    f"remove it from {layout.CONFIG}"
                ) from None
            raise


def read_system(settings: Responder, snapshot: Snapshot) -> str:
    if not settings.system:
        return ""
    path = real_file(snapshot, settings.system)
    if path is None:
        raise UnavailableError.plain(
            f"`system: {settings.system}` is not a file that git would commit"
        )
    try:
        return decode(snapshot.checked_out(path), path).replace("\r\n", "\n")
    except EvalgitError as error:
        raise UnavailableError.plain(str(error)) from None


def parse_reply(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TrialError.quoting("the server's reply is not a model's answer", error) from None


def without_unset(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _whole_text(reply: Completion) -> str:
    if reply.refusal:
        error = TrialError.quoting("the model refused", excerpt(reply.refusal))
        error.quoted = reply.refusal
        raise error
    if reply.stop in ("length", "max_tokens"):
        raise TrialError.plain(
            "the reply was cut off at the token limit: raise `max_tokens`, "
            "or the server's context size"
        )
    if reply.stop not in _NORMAL_STOPS:
        reason = excerpt(reply.stop or "not given")
        public = "the model did not finish its reply"
        raise TrialError(f"{public} (stop reason: {reason})", public=public)
    if reply.text is None:
        raise TrialError.plain("the model's reply holds no text")
    return reply.text


def _require_whole_prompt(texts: list[str], tokens: int) -> None:
    """Some servers drop what does not fit, and only their token count shows it."""
    if tokens < _SMALLEST_WINDOW:
        return
    words = sum(len(_WORD.findall(text)) for text in texts)
    if tokens < words * _FEWEST_TOKENS_PER_WORD:
        raise TrialError.plain(
            f"the server truncated the prompt: it read {tokens:,} tokens of {words:,} words. "
            "Raise its context size"
        )
