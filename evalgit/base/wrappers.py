"""Programs that only run another command."""

import re

from evalgit.base.options import Options

_UV = (
    "-p --python -w --with --with-editable --with-requirements --from --project --directory "
    "--extra --group --only-group --no-group --package --env-file --index --index-url "
    "--default-index --cache-dir --config-file --color"
)
# program -> its options that take a value
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "chronic", "{"), ""),
    "env": "-u --unset -C --chdir -S --split-string",
    "sudo": "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U",
    "doas": "-u -C",
    "exec": "-a",
    "time": "-f --format -o --output",
    "timeout": "-s --signal -k --kill-after",
    "flock": "-w --timeout -E",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "watch": "-n --interval",
    "xargs": "-I -n --max-args -P --max-procs -L -d --delimiter -s -E -a --arg-file",
    "uvx": _UV,
    **dict.fromkeys(("npx", "pnpx", "bunx"), "-p --package"),
}
# The same, for those that do so after a subcommand.
_RUNNERS = {
    **dict.fromkeys(("pipenv", "pdm", "hatch", "rye", "pixi"), "-e --environment"),
    **dict.fromkeys(("conda", "mamba", "micromamba"), "-n --name -p --prefix"),
    "uv": _UV,
    "poetry": "-C --directory -P --project",
    "pipx": "--spec --python",
    "coverage": "--rcfile --source --include --omit --data-file --context --concurrency --debug",
    "npm": "--package -w --workspace --prefix",
    "pnpm": "--package -C --dir -F --filter",
    "yarn": "-p --package --cwd",
    "bun": "-p --package --cwd",
    "bundle": "--gemfile",
}
# Where that is not `run`.
_SUBCOMMANDS = {
    **dict.fromkeys(("pnpm", "yarn"), ("exec", "dlx")),
    "npm": ("exec", "x"),
    "bun": ("x",),
    "bundle": ("exec",),
}
# Commands of yarn, pnpm and bun that are named like a program.
_OWN_COMMANDS = ("env", "install", "link", "ls", "patch", "rm", "test", "unlink")


def is_python(name: str) -> bool:
    return name.startswith("py") and bool(re.fullmatch(r"(python|pypy)[\d.]*", name))


def wrapped(name: str, arguments: list[str]) -> tuple[list[str], Options] | None:
    """The words that a wrapper runs, and its own options; None if this is no wrapper."""
    if name not in _WRAPPERS and name not in _RUNNERS:
        return None
    valued = _WRAPPERS.get(name) or _RUNNERS.get(name, "")
    options = Options(arguments, valued, leading=True)
    words = options.operands
    if name in _RUNNERS:
        words = words[1:] if words[:1] == ["tool"] else words
        if not words or words[0] not in _SUBCOMMANDS.get(name, ("run",)):
            return None
        after = Options(words[1:], valued, leading=True)
        options.given += after.given
        words = after.operands
    if name == "command" and options.has("-v", "-V"):
        return None
    return words[1:] if name in ("timeout", "flock") else words, options


def package_run(name: str, arguments: list[str]) -> tuple[list[str], Options] | None:
    """The same for `yarn jest`, which runs the project's script of that name or else a program."""
    if name not in ("yarn", "pnpm", "bun"):
        return None
    options = Options(arguments, _RUNNERS[name], leading=True)
    words = options.operands[options.operands[:1] == ["run"] :]
    return (words, options) if words and words[0] not in _OWN_COMMANDS else None


def module_run(arguments: list[str]) -> tuple[list[str], bool] | None:
    """The module or script that Python runs, with its arguments, and whether it is a module."""
    for index, word in enumerate(arguments):
        if found := re.fullmatch(r"-[BEIOPSbdqsuv]*m(.*)", word):
            return [*filter(None, [found[1]]), *arguments[index + 1 :]], True
        if word == "-" or re.match(r"-[BEIOPSbdqsuv]*c", word):
            return None
        if not word.startswith("-") and not (index and arguments[index - 1] in ("-W", "-X")):
            return arguments[index:], False
    return None
