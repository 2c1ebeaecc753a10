"""The option that comes before any command, read alike by the entry point and the guard."""

import os


def split_folder(arguments: list[str]) -> tuple[str, list[str]]:
    """The folder that `-C` names, and the rest. As in git, each `-C` starts at the one before."""
    folder, at = "", 0
    while at < len(arguments) and arguments[at].startswith("-C") and arguments[at:] != ["-C"]:
        attached = arguments[at][2:]
        folder = os.path.join(folder, attached or arguments[at + 1])
        at += 1 if attached else 2
    return folder, arguments[at:]
