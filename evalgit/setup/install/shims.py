"""Putting one shim into a hooks folder and taking it out, with no loss of anyone's hook."""

import hashlib
import itertools
import os
import re
from contextlib import suppress

from evalgit.base.errors import EvalgitError
from evalgit.base.files import read_bytes, write_atomically
from evalgit.gate.hooks.folder import earlier_hook, is_shim, runs, slots
from evalgit.setup.install.templates import template

_BLANK = b"@CHECKSUM@"


def refuse_aliases(folder: str, hook: str) -> None:
    """A hook that is a link to this one would start the shim at the wrong moment."""
    slot, _ = slots(folder, hook)
    for entry in os.scandir(folder):
        if not entry.is_symlink():
            continue
        if os.path.normpath(os.path.join(folder, os.readlink(entry))) == slot:
            raise EvalgitError(
                f"{entry.path} is a link to {slot}, which evalgit has to move. "
                "Give that script a name of its own and link both hooks to it."
            )


def place(folder: str, hook: str) -> list[str]:
    """Install or refresh a shim, and say what was done."""
    slot, other = slots(folder, hook)
    earlier = earlier_hook(folder, hook)
    notes = _take_out(other, earlier) if is_shim(other) else []
    if is_shim(slot):
        if is_edited(slot):
            os.chmod(slot, os.stat(slot).st_mode | 0o100)
            return [*notes, f"{hook}: {slot} has been edited, and is left as it is"]
    elif os.path.lexists(slot):
        notes += _make_room(earlier, slot)
        _keep_as(earlier, slot)
    text = _render(hook, chained=os.path.lexists(earlier))
    if runs(slot) and read_bytes(slot) == text:
        return [*notes, f"{hook}: already installed"]
    try:
        _write(slot, text)
    except (EvalgitError, OSError):
        if not os.path.lexists(slot) and os.path.lexists(earlier):
            os.rename(earlier, slot)
        elif _same(earlier, slot):
            os.unlink(earlier)
        raise
    notes.append(f"{hook}: installed at {slot}")
    if runs(earlier):
        notes.append(f"{hook}: the hook that was there still runs first, from {earlier}")
    return notes


def remove(folder: str, hook: str) -> list[str]:
    """Take a shim out and put back what it displaced, and say what was done."""
    earlier = earlier_hook(folder, hook)
    notes = []
    for slot in filter(is_shim, slots(folder, hook)):
        notes += [f"{hook}: removed {slot}", *_take_out(slot, earlier)]
    if os.path.lexists(earlier):
        slot, _ = slots(folder, hook)
        if not os.path.lexists(slot):
            os.rename(earlier, slot)
            notes.append(f"put back {slot}")
        elif _same(earlier, slot):
            os.unlink(earlier)
        else:
            notes.append(f"{hook}: something else replaced the shim; the old hook is {earlier}")
    return notes


def _keep_as(earlier: str, slot: str) -> None:
    """With a second name, the hook still runs if we are killed before the shim is written."""
    if os.path.islink(slot):
        return os.symlink(os.readlink(slot), earlier)
    with suppress(OSError):  # Not every disk has hard links.
        return os.link(slot, earlier)
    if os.path.isdir(slot):
        return os.rename(slot, earlier)
    return write_atomically(earlier, read_bytes(slot), mode=os.stat(slot).st_mode & 0o7777)


def _write(slot: str, text: bytes) -> None:
    """A link to someone's hook is replaced in one step, and never written through."""
    if os.path.islink(slot) and not is_shim(slot):
        write_atomically(new := f"{slot}.evalgit-new", text, mode=0o755)
        os.replace(new, slot)
    else:
        write_atomically(slot, text, mode=0o755)


def _take_out(slot: str, earlier: str) -> list[str]:
    notes = [f"its edits are kept in {_set_aside(slot)}"] if is_edited(slot) else []
    if os.path.lexists(earlier):
        os.replace(earlier, slot)
        notes.append(f"put back {slot}")
    elif os.path.lexists(slot):
        os.unlink(slot)
    return notes


def _make_room(earlier: str, slot: str) -> list[str]:
    """Another installer wrote over the shim. Its hook supersedes the one kept from before."""
    if not os.path.lexists(earlier):
        return []
    if _same(earlier, slot):
        os.unlink(earlier)
        return []
    return [f"{slot} was replaced; the hook kept from before is now {_set_aside(earlier)}"]


def _set_aside(path: str) -> str:
    folder, name = os.path.split(path)
    names = (os.path.join(folder, f"unused-{number}-{name}") for number in itertools.count(1))
    free = next(itertools.filterfalse(os.path.lexists, names))
    os.rename(path, free)
    return free


def _same(earlier: str, slot: str) -> bool:
    if os.path.islink(earlier) != os.path.islink(slot):
        return False  # One may be the only copy, and the other a link to it.
    if os.path.islink(slot):
        return os.readlink(earlier) == os.readlink(slot)
    return all(map(os.path.isfile, (earlier, slot))) and read_bytes(earlier) == read_bytes(slot)


def _render(hook: str, *, chained: bool) -> bytes:
    chain = template("chain.sh") if chained else ""
    return _with_checksum(
        template("shim.sh").replace("@HOOK@", hook).replace("@CHAIN@", chain).encode()
    )


def _with_checksum(text: bytes) -> bytes:
    """The checksum tells a person's edit, which must be kept, from an older version's shim."""
    return text.replace(_BLANK, hashlib.sha256(text).hexdigest()[:8].encode(), 1)


def is_edited(path: str) -> bool:
    text = read_bytes(path).replace(b"\r\n", b"\n")  # That is git's doing, in a tracked folder.
    return _with_checksum(re.sub(rb"(?<=# evalgit shim )\w+", _BLANK, text, count=1)) != text
