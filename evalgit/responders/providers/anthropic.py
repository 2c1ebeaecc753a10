"""Anthropic's Messages API."""

import msgspec
from msgspec import Struct

from evalgit.evidence.answers import Usage
from evalgit.responders.providers.access import locate
from evalgit.responders.providers.chat import Completion, Message, parse_reply, without_unset
from evalgit.responders.providers.transport import JSON_HEADERS, Transport
from evalgit.suite.config import Responder

# Later versions refuse `temperature` even for the models that have one.
_VERSION = "2023-06-01"
# The API requires a limit, and thinking counts towards it.
_DEFAULT_MAX_TOKENS = 8192


class _Block(Struct):
    type: str
    text: str = ""


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None

    def total(self) -> Usage:
        cached = (self.cache_read_input_tokens or 0) + (self.cache_creation_input_tokens or 0)
        return Usage(self.input_tokens + cached, self.output_tokens)


class _Reply(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    model: str | None = None
    usage: _Usage | None = None


class Anthropic:
    def __init__(self, settings: Responder) -> None:
        access = locate(settings)
        self._url = access.url("/messages" if access.base.path.endswith("/v1") else "/v1/messages")
        self._headers = JSON_HEADERS | {"anthropic-version": _VERSION}
        if access.key:
            self._headers["x-api-key"] = access.key
        self._transport = Transport(access.base, access.whose)
        self._request = without_unset(
            model=settings.model,
            max_tokens=settings.max_tokens or _DEFAULT_MAX_TOKENS,
            temperature=settings.temperature,
        )

    def complete(self, system: str, messages: list[Message], timeout: float) -> Completion:
        asked = without_unset(system=system or None, messages=messages)
        body = msgspec.json.encode({**self._request, **asked})
        reply = parse_reply(self._transport.post(self._url, self._headers, body, timeout), _Reply)
        texts = [block.text for block in reply.content if block.type == "text"]
        usage = reply.usage.total() if reply.usage else None
        return Completion("".join(texts) if texts else None, reply.stop_reason, reply.model, usage)
