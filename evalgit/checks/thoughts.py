"""Telling a model's answer from the thoughts that it prints around it."""

import re

_MARK = re.compile(
    r"^[ \t]*(?P<fence>```|~~~)(?![^\n]*```)"
    r"|(?<!`)<(?P<closes>/)?(?P<tag>think|thinking|thought|reasoning)(?:\s[^<>\n]{0,200})?>",
    re.IGNORECASE | re.MULTILINE,
)


def without_thoughts(response: str) -> str:
    """A tag that is shown as code, or named in mid-sentence and never closed, is just text."""
    if "<" not in response:
        return response
    kept: list[str] = []
    position, fenced = 0, False
    opening: re.Match[str] | None = None
    for mark in _MARK.finditer(response):
        if opening:
            if mark["closes"] and mark["tag"].lower() == opening["tag"].lower():
                kept.append(response[position : opening.start()])
                position, opening = mark.end(), None
        elif mark["fence"]:
            fenced = not fenced
        elif fenced:
            continue
        elif mark["closes"]:  # Some chat templates put the opening tag in the prompt.
            kept, position = [], mark.end()
        else:
            opening = mark
    end = len(response)
    if opening and not response[position : opening.start()].rstrip(" \t")[-1:].isalnum():
        end = opening.start()  # The model was cut off while thinking.
    if (position, end) == (0, len(response)):
        return response
    return "".join([*kept, response[position:end]]).strip()
