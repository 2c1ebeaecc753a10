"""Where requests go, and with whose key. Nothing here connects."""

import ipaddress
import os
from urllib.parse import SplitResult, urlsplit

from evalgit.base.errors import UnavailableError
from evalgit.responders.providers.variables import read_key, values_of
from evalgit.suite import layout
from evalgit.suite.config import Responder

AWS_TOKEN = "AWS_BEARER_TOKEN_BEDROCK"
AWS_ENDPOINT = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"

_OWN_SERVERS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


class Access:
    """A server, and the key for it. `variable` is None where no key is sent."""

    def __init__(self, base: SplitResult, variable: str | None, in_headers: str = "") -> None:
        self.base = base
        self.key = read_key(variable) if variable else ""
        self.whose = f"the key in ${variable}" if variable else in_headers
        self.payer = f"{self.whose} at {base.netloc}"
        if not self.whose:
            self.whose = "no key (`api_key_env` names one)"
            self.payer = f"nobody, as no key is sent to {base.netloc}"

    def url(self, route: str) -> str:
        return self.base._replace(path=self.base.path + route).geturl()


def locate(settings: Responder) -> Access:
    provider = settings.provider or ""
    own = parse_url(_OWN_SERVERS[provider])
    base = parse_url(settings.base_url) if settings.base_url else own
    if not settings.base_url:
        _refuse_unbound_server(f"{provider.upper()}_BASE_URL", own)
    usual = f"{provider.upper()}_API_KEY"
    # The maker's key goes to another company's server only when the config names it.
    takes_usual = base[:2] == own[:2] or (is_local(base) and os.environ.get(usual, "").strip())
    variable = settings.api_key_env or (usual if takes_usual else None)
    return Access(base, variable, whose_headers(settings))


def whose_headers(settings: Responder) -> str:
    """The variables that a request's own headers and URL take, each of which must be set."""
    names = ", ".join(f"${name}" for name in values_of(settings))
    return names and f"the value of {names}"


def parse_url(text: str, name: str = "`base_url`") -> SplitResult:
    try:
        url = urlsplit(text.strip())
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UnavailableError.plain(
            f"{name} must look like https://host/path or http://host:port/path"
        )
    if "@" in url.netloc:
        raise UnavailableError.plain(
            f"{name} holds a login; name a key's variable in `api_key_env`"
        )
    return url._replace(path=url.path.rstrip("/"), fragment="")


def is_local(url: SplitResult) -> bool:
    try:
        return ipaddress.ip_address(url.hostname or "").is_loopback
    except ValueError:
        return url.hostname == "localhost"


def aws_region(settings: Responder) -> str | None:
    """None leaves it to the profile. boto3 itself does not read AWS_REGION."""
    return settings.region or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")


def aws_endpoint(settings: Responder) -> SplitResult | None:
    if settings.base_url:
        return parse_url(settings.base_url)
    named = os.environ.get(AWS_ENDPOINT)
    return parse_url(named, f"${AWS_ENDPOINT}") if named else None


def aws_identity(settings: Responder) -> str:
    """The credentials that boto3 will pick, in its own order."""
    values_of(settings)
    if settings.api_key_env not in (None, AWS_TOKEN):
        raise UnavailableError.plain(f"Bedrock reads an API key only from ${AWS_TOKEN}")
    if settings.api_key_env or os.environ.get(AWS_TOKEN):
        read_key(AWS_TOKEN)
        return f"the key in ${AWS_TOKEN}"
    if os.environ.get("AWS_ACCESS_KEY_ID"):
        return "the AWS account of $AWS_ACCESS_KEY_ID"
    profile = os.environ.get("AWS_DEFAULT_PROFILE") or os.environ.get("AWS_PROFILE")
    return f"the AWS profile {profile}" if profile else "the default AWS profile or role"


def payer(settings: Responder) -> str:
    if settings.provider != "bedrock":
        return locate(settings).payer
    endpoint, region = aws_endpoint(settings), aws_region(settings)
    place = endpoint.netloc if endpoint else f"Bedrock in {region}" if region else "Bedrock"
    return f"{aws_identity(settings)} at {place}"


def _refuse_unbound_server(variable: str, own: SplitResult) -> None:
    """Obeying it would swap the model under one digest; ignoring it would misdirect the key."""
    named = os.environ.get(variable)
    if named and parse_url(named, f"${variable}")[:2] != own[:2]:
        raise UnavailableError.plain(
            f"${variable} names a server that results would not be bound to: "
            f"set `base_url` in {layout.CONFIG}, or unset it"
        )
