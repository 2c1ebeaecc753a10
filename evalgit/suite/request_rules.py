"""What the config may say of a request to a server."""

import re
from collections.abc import Iterator
from typing import Any

VARIABLE = r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}"
SLOT = r"\{\{\s*(\w+)\s*\}\}"
SECRET_NAME = r"(?i)(^|[-_])(authorization|auth|cookie|(api)?key|token|secret|password)$"
_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"
# evalgit sets them, or the trial would not be the one that the case describes.
_OWN_PARAMS = "model modelId messages input system instructions tools stream"


def request_faults(headers: dict[str, str], params: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each key at fault, and why."""
    for name, value in headers.items():
        if not (re.fullmatch(_HEADER_NAME, name) and value.isascii() and value.isprintable()):
            yield "headers", "has a header with a character that HTTP does not allow"
        if "$" in re.sub(VARIABLE, "", value) or re.search(SLOT, value):
            yield "headers", f"has a header `{name}` that is not plain text and `${{VARIABLES}}`"
        if re.search(SECRET_NAME, name) and not re.search(VARIABLE, value):
            yield "headers", f"takes `{name}` from a variable, as in `${{MY_KEY}}`, never its value"
    for name in params:
        if name in _OWN_PARAMS.split():
            yield "params", f"has `{name}` in `params`, which evalgit sets itself"


def endpoint_faults(url: str, method: str | None, body: Any) -> Iterator[tuple[str, str]]:
    address, _, query = url.partition("?")
    if not (server := re.match(r"(?i)https?://[^/{}$@#\s]+(/|$)", address)) or "#" in url:
        yield "http", "needs a URL such as https://host/path, with no login, `#` or variable host"
        return
    texts = list(_texts(body))
    if re.search(VARIABLE, "".join([address[server.end() :], *texts])):
        yield "http", "takes `${VARIABLES}` only in `headers` and the URL's query"
    for name, _, value in (pair.partition("=") for pair in query.split("&")):
        if re.search(SECRET_NAME, name) and not re.search(VARIABLE, value):
            yield "http", f"takes `{name}` from a variable, as in `${{MY_KEY}}`, never its value"
    if body is not None and not isinstance(body, dict | list):
        yield "body", 'needs a mapping or a list as `body`, such as {question: "{{prompt}}"}'
    if body is not None and method == "get":
        yield "body", "has a `body`, which `method: GET` does not send"
    slots = {slot for text in (url, *texts) for slot in re.findall(SLOT, text)}
    if unknown := sorted(slots - {"prompt", "messages"}):
        yield "http", f"has `{{{{{unknown[0]}}}}}`; there are only `prompt` and `messages`"
    if not slots:
        yield "http", 'never sends the prompt: put "{{prompt}}", in quotes, in `body` or the URL'
    within = [url, *(text for text in texts if not re.fullmatch(SLOT, text))]
    if any("messages" in re.findall(SLOT, text) for text in within):
        yield "http", "has `{{messages}}` within a text; it is a list, so give it a value in `body`"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
