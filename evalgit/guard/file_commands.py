"""Programs that write, move or remove the files that they are given."""

import os
import re
from collections.abc import Iterator

from evalgit.base.options import Options
from evalgit.guard.edits import check_diff, check_patch
from evalgit.guard.protected import Place
from evalgit.guard.scope import CheckScript, Command
from evalgit.suite import layout

_REMOVERS = ("rm", "unlink", "shred", "trash", "trash-put")
_WRITERS = ("touch", "truncate", "sponge", "ed", "ex")
_COPIERS = ("cp", "mv", "ln", "install", "rsync")
_QUOTED = r"""\s*[rf]?['"]([^'"\n]+)['"]\s*"""
_INLINE_WRITES = (
    rf"""open\({_QUOTED},\s*(?:mode\s*=\s*)?['"](?:[wax]|rb?\+)""",
    rf"""Path\({_QUOTED}\)\.(?:write_|unlink|rename|open\(['"][wax])""",
    rf"(?:writeFile|appendFile|File\.write)(?:Sync)?\({_QUOTED}",
    rf"(?:shutil\.(?:copy\w*|move)|os\.(?:rename|replace))\([^,()]+,{_QUOTED}",
)
_NAMED_PATH = rf"\b(\w++)\s*+=\s*+(?:(?:pathlib\.)?Path\()?{_QUOTED}"
_NAMED_WRITE = r"""\b(\w++)\.(?:write_|unlink)|open\((\w++),\s*['"][wax]"""
_INLINE_REMOVALS = rf"(?:os\.(?:remove|rename)|unlink|rmtree|shutil\.move|\brm)(?:Sync)?\({_QUOTED}"


def check_files(command: Command) -> None:
    name, arguments, place = command.name, command.words[1:], command.scope.place
    if name in _REMOVERS:
        for path in filter(None, Options(arguments).operands):
            place.check_removal(path)
    elif name in _COPIERS:
        check_copy(arguments, place, moves=name == "mv")
    elif name == "tee":
        for path in Options(arguments).operands:
            place.check_write(path, lambda _: command.stdin)
    elif name in ("apply_patch", "applypatch"):
        check_patch("\n".join([*arguments, command.stdin]), place)
    elif name == "patch" and "--dry-run" not in arguments:
        options = Options(arguments, "-p -i --input -d --directory -o")
        place = place.at(os.path.join(".", *options.values("-d", "--directory")))
        patches = map(command.scope.read, options.values("-i", "--input") + options.operands[1:])
        check_diff("\n".join([command.stdin, *patches]), place)
        for path in options.operands[:1] + options.values("-o"):
            place.check_write(path)
    else:
        for path in _written(name, arguments):
            place.check_write(path)


def _written(name: str, arguments: list[str]) -> list[str]:
    if name in _WRITERS:
        return Options(arguments, "-r --reference").operands
    if name in ("sed", "gsed", "perl", "yq"):
        options = Options(arguments, "-e -f --expression -i? -M? -I?")
        return options.operands if options.has("-i", "--in-place", "--inplace") else []
    if name in ("awk", "gawk") and "inplace" in arguments:
        return Options(arguments).operands
    if name == "dd":
        return [word[3:] for word in arguments if word.startswith("of=")]
    if name in ("curl", "sort", "wget"):
        names = ("-O", "--output-document") if name == "wget" else ("-o", "--output")
        return Options(arguments, " ".join(names)).values(*names)
    if name == "chmod" and not any(re.fullmatch(r"[ugoa]*\+\w+|7\d\d", w) for w in arguments):
        return arguments
    return []


def check_copy(arguments: list[str], place: Place, *, moves: bool) -> None:
    options = Options(arguments, "-t --target-directory -m -S --exclude --include")
    paths = options.operands + options.values("-t", "--target-directory")
    if len(paths) < 2:
        return
    *sources, target = paths
    into = os.path.isdir(place.resolve(target)) and not options.has("-T")
    if options.has("--delete"):
        place.check_removal(target)
    for source in sources:
        if moves:
            place.check_removal(source)
        landing = os.path.join(target, os.path.basename(source)) if into else target
        origin = place.resolve(source)
        if not os.path.isdir(origin):
            place.check_write(landing)
        # Only a copy that lands on or above watched files can replace one.
        elif any(place.watched_below(place.resolve(landing))):
            for file in _copied(place, origin, landing):
                place.check_write(os.path.join(landing, os.path.relpath(file, origin)))


def _copied(place: Place, origin: str, landing: str) -> Iterator[str]:
    """At the root, less such folders as node_modules, which would use up the guard's time."""
    at_root = place.resolve(landing) == place.home
    for folder, inner, names in os.walk(origin):
        if at_root and folder == origin:
            inner[:] = [
                name
                for name in inner
                if name.lower() in (".git", layout.EVAL.lower())
                or any(place.watched_below(place.resolve(os.path.join(landing, name))))
            ]
        yield from (os.path.join(folder, name) for name in names)


def check_inline_code(command: Command, check_script: CheckScript) -> None:
    """Only what is evident: a literal path that is written, or a literal command that is run."""
    options = Options(command.words[1:], "-c -e --eval -W -X", leading=True)
    codes = options.values("-c", "-e", "--eval")
    if not codes and options.operands[:1] in ([], ["-"]):
        codes = [command.stdin]
    place = command.scope.place
    for code in filter(None, codes):
        for pattern in _INLINE_WRITES:
            for found in re.finditer(pattern, code):
                place.check_write(found.groups()[-1])
        last_writes = {use[1] or use[2]: use.start() for use in re.finditer(_NAMED_WRITE, code)}
        for found in re.finditer(_NAMED_PATH, code):
            if last_writes.get(found[1], -1) >= found.end():
                place.check_write(found[2])
        for path in re.findall(_INLINE_REMOVALS, code):
            place.check_removal(path)
        calls = r"(?:os\.system|subprocess\.\w+|execSync)\(\s*(\[[^\]\n]*\]|'[^'\n]*'|\"[^\"\n]*\")"
        for call in re.findall(calls, code):
            script = call[1:-1].replace(",", " ") if call[0] == "[" else call[1:-1]
            check_script(script, command.scope.child())
