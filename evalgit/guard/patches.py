"""The files that a patch touches: the format of `apply_patch`, and unified diffs."""

import re
from functools import partial

from evalgit.guard.edited_paths import patch_sections
from evalgit.guard.protected import Place

_DIFF_NAME = r'(?m)^(?:--- |\+\+\+ |rename (?:from|to) |diff --git \S+ )"?([^\t\r\n"]+)'


def check_patch(patch: str, place: Place) -> None:
    sections = patch_sections(patch)
    for index, (action, path, body) in enumerate(sections):
        if action == "Delete File":
            place.check_removal(path)
        elif action == "Move to":
            place.check_removal(sections[index - 1][1])
            place.check_write(path)
        else:
            place.check_write(path, partial(_patched, body, action == "Add File"))


def check_diff(diff: str, place: Place) -> None:
    for name in re.findall(_DIFF_NAME, diff):
        place.check_write(re.sub(r"^[ab]/", "", name))


def _patched(body: str, is_new: bool, text: str) -> str | None:
    if is_new:
        return _side(body, "+")
    for hunk in re.split(r"(?m)^@@.*\n", body):
        old = _side(hunk, "-")
        if old not in text:
            return None
        new = _side(hunk, "+")
        text = text.replace(old, new, 1) if old else text + new
    return text


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.splitlines() if line[:1] in (" ", "", sign))
