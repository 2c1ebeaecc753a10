"""Chat Completions, at OpenAI or any compatible server."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from evalgit.evidence.answers import Usage
from evalgit.responders.providers.access import locate
from evalgit.responders.providers.chat import Completion, Message, parse_reply, without_unset
from evalgit.responders.providers.rejections import BadRequest
from evalgit.responders.providers.transport import JSON_HEADERS, Transport
from evalgit.suite.config import Responder


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Reply(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    model: str | None = None
    usage: _Usage | None = None


class OpenAI:
    def __init__(self, settings: Responder) -> None:
        access = locate(settings)
        self._settings = settings
        self._url = access.url("/chat/completions")
        self._headers = JSON_HEADERS | (
            {"Authorization": f"Bearer {access.key}"} if access.key else {}
        )
        self._transport = Transport(access.base, access.whose)
        self._limit_name = "max_tokens"

    def complete(self, system: str, messages: list[Message], timeout: float) -> Completion:
        messages = [Message("system", system), *messages] if system else messages
        limit_name = self._limit_name
        try:
            body = self._post(messages, limit_name, timeout)
        except BadRequest as error:
            # Reasoning models take only the newer name, which other servers ignore in silence.
            newer = "max_completion_tokens"
            if not self._settings.max_tokens or limit_name == newer or newer not in error.said:
                raise
            body = self._post(messages, newer, timeout)
            self._limit_name = newer
        return _completion(parse_reply(body, _Reply))

    def _post(self, messages: list[Message], limit_name: str, timeout: float) -> bytes:
        request = without_unset(
            model=self._settings.model,
            messages=messages,
            temperature=self._settings.temperature,
            **{limit_name: self._settings.max_tokens},
        )
        return self._transport.post(self._url, self._headers, msgspec.json.encode(request), timeout)


def _completion(reply: _Reply) -> Completion:
    choice, used = reply.choices[0], reply.usage
    text = choice.message.content
    if isinstance(text, list):
        text = "".join(part.text for part in text if part.type == "text") or None
    usage = Usage(used.prompt_tokens or 0, used.completion_tokens or 0) if used else None
    return Completion(text, choice.finish_reason, reply.model, usage, choice.message.refusal)
