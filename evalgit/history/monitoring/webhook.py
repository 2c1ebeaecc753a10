"""Posting alerts to a Slack-compatible webhook. Its URL is a secret, so no message shows it."""

import html
import urllib.request
from http.client import HTTPException
from urllib.error import HTTPError

import msgspec

from evalgit.base.errors import EvalgitError
from evalgit.evidence.reports import Alert

_TIMEOUT_SECONDS = 15


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, whose 200 would pass for a delivery."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(url: str, project: str, alerts: list[Alert]) -> None:
    if not url.lower().startswith(("https://", "http://")):
        raise EvalgitError("it is not an http or https URL")
    text = "\n".join([f"evalgit: {project}", *(f"{each.at} {each.line}" for each in alerts)])
    # Slack reads &, < and > as the start of a link or a mention even with `mrkdwn` off.
    body = msgspec.json.encode({"text": html.escape(text, quote=False), "mrkdwn": False})
    try:
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
    except HTTPError as error:
        raise EvalgitError(f"it answered HTTP {error.code}") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = type(getattr(error, "reason", error)).__name__
        raise EvalgitError(f"it could not be reached ({cause})") from None
