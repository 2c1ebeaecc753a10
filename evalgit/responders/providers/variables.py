"""`${VARIABLES}` in a request. Their values go to the server, and nowhere else."""

import os
import re
from collections.abc import Mapping

from evalgit.base.errors import UnavailableError
from evalgit.suite.config import Responder
from evalgit.suite.request_rules import VARIABLE


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UnavailableError.plain(f"no key is set in ${variable}")
    if not (key.isascii() and key.isprintable()):
        raise UnavailableError.plain(
            f"${variable} holds a line break or another character no key has"
        )
    return key


def values_of(settings: Responder) -> dict[str, str]:
    """By name. A variable that is not set is an error."""
    texts = " ".join([settings.http or "", *(settings.headers or {}).values()])
    return {name: read_key(name) for name in re.findall(VARIABLE, texts)}


def with_headers(usual: Mapping[str, str], settings: Responder) -> dict[str, str]:
    """The config's headers replace the usual ones of the same name."""
    own, values = settings.headers or {}, values_of(settings)
    replaced = {name.lower() for name in own}
    return {name: value for name, value in usual.items() if name.lower() not in replaced} | {
        name: re.sub(VARIABLE, lambda found: values[found[1]], value) for name, value in own.items()
    }
