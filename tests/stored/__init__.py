"""Files that earlier releases wrote, which every later release must read. Never edit them.

Each folder is one repository. Its files end in `.stored`, so that its .gitignore hides nothing
here and no formatter touches them. `python -m tests.stored.make NAME` adds a folder.
"""

from pathlib import Path

HERE = Path(__file__).parent
ENDING = ".stored"
STATES = "states.json"


def releases():
    return sorted(path.parent.name for path in HERE.glob(f"*/{STATES}"))


def stored_files(release):
    folder = HERE / release
    return {
        str(path.relative_to(folder)).removesuffix(ENDING): path.read_bytes()
        for path in folder.rglob(f"*{ENDING}")
    }
