"""What an HTTP error means: try again, give up on this prompt, or give up on them all."""

import re
from collections.abc import Iterable, Mapping

import msgspec

from evalgit.base.errors import TrialError, UnavailableError
from evalgit.base.terminal import excerpt
from evalgit.responders.providers.retries import Transient, asked_wait

_RETRIED = (408, 409, 429)
# Faults of the account or the settings that come under the status of a fault in one request.
# They are reworded, since what a server says is never public.
_LASTING = {
    r"insufficient_quota|enforced_spend_limit_reached|credit balance is too low"
    r"|reached your specified (workspace )?API usage limits": (
        "the quota or credit is used up for {whose}"
    ),
    r"model_not_found|model identifier is invalid|invalid model (name|id)": (
        "it has no such model; check `model`"
    ),
    r"on-demand throughput": (
        "`model` must be an inference profile, such as the id with `us.` or `global.` before it"
    ),
}


class BadRequest(TrialError):
    """HTTP 400. `said` is the server's whole message."""

    def __init__(self, event: str, detail: str, said: str) -> None:
        super().__init__(f"{event}: {detail}", public=event)
        self.said = self.quoted = said


def rejection(
    status: int,
    headers: Mapping[str, str],
    body: bytes,
    *,
    host: str,
    whose: str,
    secrets: Iterable[str],
    is_model: bool = True,
) -> Exception:
    event = f"HTTP {status} from {host}"
    text = body.decode("utf-8", "replace")
    said = _message(text)
    for secret in sorted(secrets, key=len, reverse=True):
        said = said.replace(secret, "[key]")
    detail = excerpt(said, 200) or "no message"
    address, named = ("`base_url`", "`model`") if is_model else ("`http`", "`method`")
    if status < 400:
        return UnavailableError.plain(f"{event}: redirects are not followed; correct {address}")
    if status == 401:  # Its message often quotes a part of the key.
        return UnavailableError.plain(f"{event}, asked with {whose}: not authorised")
    if status in (402, 403):
        return UnavailableError.quoting(f"{event}, asked with {whose}", detail)
    if status in (404, 405):
        return UnavailableError.quoting(f"{event}; check {named} and {address}", detail)
    for signs, meaning in _LASTING.items():
        if is_model and status in (400, 429) and re.search(signs, text, re.IGNORECASE):
            return UnavailableError.plain(f"{event}: {meaning.format(whose=whose)}")
    if status in _RETRIED or status >= 500:
        return Transient(event, detail, general=status == 429, wait=asked_wait(headers))
    if status == 400:
        return BadRequest(event, detail, said)
    return TrialError.quoting(event, detail)


def _message(text: str) -> str:
    """`error.message`, `error` or `message`, as servers differ; else the body itself."""
    try:
        found = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return text
    for key in ("error", "message", "Message"):
        if isinstance(found, dict) and key in found:
            found = found[key]
    return found if isinstance(found, str) else text
