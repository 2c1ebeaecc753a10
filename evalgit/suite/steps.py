"""Trajectory steps, as cases spell them."""

import re
import shlex
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from evalgit.base.terminal import excerpt
from evalgit.suite import fields

# By tool, what the CLIs call the argument that names a skill or a subagent.
NAMING_KEYS = {"skill": ("skill", "name"), "agent": ("subagent_type", "agent_name", "agent_type")}
_WORD = re.compile(r"""([\w.-]+=)?(?:"([^"]+)"|'([^']+)'|“([^”]+)”)|(\S+)""")
_ARGUMENT = re.compile(r"(?s)([\w.-]+=)(.+)")
_NUMBER = re.compile(r"(-?\d+)(?:\.(\d+))?")


class Step:
    """A tool name (`Grep|Read` for either), and words that must occur whole in its input."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.mapping: fields.Step | None = None
        names, *rest = re.split(r"(?<![\s|])\s+(?![\s|])", text.strip(), maxsplit=1)
        self.tools = frozenset(name.strip() for name in names.lower().split("|"))
        self.is_valid = all(re.fullmatch(r"[\w.:/@-]*[\w/-]", tool) for tool in self.tools)
        words = _WORD.findall("".join(rest))
        self.has_wildcard = any("*" in bare for *_, bare in words)
        self.phrases = ["".join(forms) for forms in words]
        self.is_quoted = any(not bare for *_, bare in words)

    @cached_property
    def _words(self) -> list[re.Pattern[str]]:
        """Compiled late, since the gate reads steps but matches none."""
        return [_whole(phrase) for phrase in self.phrases]

    def matches(self, tool: str, input_text: str) -> bool:
        return tool.lower() in self.tools and all(word.search(input_text) for word in self._words)


_of_text = cache(Step)


def step(written: str | fields.Step) -> Step:
    if isinstance(written, str):
        return _of_text(written)
    made = Step(written.tool)
    made.is_valid = made.is_valid and not made.phrases
    made.mapping = written
    given = {key: getattr(written, key) for key in written.__struct_fields__}
    shown = (f"{key}: {_flow(value)}" for key, value in given.items() if value is not None)
    made.text = f"{{{', '.join(shown)}}}"
    args = written.args or {}
    keys = (key for tool in sorted(made.tools) for key in NAMING_KEYS.get(tool, ()))
    made.phrases = [f"{key}={args[key]}" for key in keys if isinstance(args.get(key), str)]
    return made


def regex_of(value: Any) -> str | None:
    is_regex = isinstance(value, dict) and list(value) == ["matches"]
    return value["matches"] if is_regex and isinstance(value["matches"], str) else None


def _mapping_faults(written: fields.Step) -> Iterator[str]:
    """Why no call could match it, or why a part of it says nothing."""
    if written.runs is not None:
        try:
            words = shlex.split(written.runs)
        except ValueError:
            words = []
        if not (words and re.fullmatch(r"[\w./][\w./+@-]*", words[0])) or re.search(
            r"[|&;<>*`$]", written.runs
        ):
            yield "`runs` takes one program and its words, such as `git push`, with no wildcard"
    if written.args == {}:
        yield "`args` is empty"
    pending = list((written.args or {}).values())
    while pending:
        value = pending.pop()
        if (regex := regex_of(value)) is not None:
            from evalgit.base.regexes import regex_fault

            yield from filter(None, [regex_fault(regex) if regex else "a regex is empty"])
        elif value is None:
            yield "an argument has no value; write `null` or `''`"
        elif isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value


def step_faults(written: str | fields.Step) -> Iterator[str]:
    made = step(written)
    name = f"the step `{excerpt(made.text)}`"
    if made.mapping:
        faults = [*_mapping_faults(made.mapping)]
        faults += ["`tool` takes only a tool's name"] * (not made.is_valid)
        yield from (f"in {name}, {fault}" for fault in faults)
    elif not made.is_valid:
        yield f"{name} must be a tool's name, then words: `Bash git push`"
    elif made.has_wildcard:  # As a ban, it would never match, and so always pass.
        yield f'{name} takes no wildcard; for a real *, quote the word: "*"'


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    return value if re.fullmatch(r"[\w./|-][\w./| =-]*", value) else repr(value)


def _whole(word: str) -> re.Pattern[str]:
    # `a.py` is not `a.py.bak`, `--force` is not `--force-with-lease`, and `-d` is not `-D`.
    argument = _ARGUMENT.fullmatch(word)
    name, value = argument.groups() if argument else ("", word)
    is_file_name = "." in value[1:]
    before = r"(?<![\w-])" if re.match(r"[\w.-]", word) else ""
    after = r"(?![\w-])" + r"(?!\.\w)" * is_file_name if re.search(r"\w$", word) else ""
    phrase = r"\s+".join(map(re.escape, re.split(r"\s+", value)))
    if name:
        before += re.escape(name) + "[\"']?"
    elif before and is_file_name:
        before += r"(?<!\w\.)"
    if number := _NUMBER.fullmatch(value):  # 50 is 50.0, but not 50.75, 0.50 or 50,000.
        whole, fraction = number[1], number[2] or ""
        if not fraction.strip("0"):
            phrase = rf"{whole}(?:\.0+)?"
        elif name:  # On its own, 3.10 may be a version.
            phrase = rf"{whole}\.{fraction.rstrip('0')}0*"
        before += r"(?<!\d\.)(?!(?<=\d,)\d{3}(?!\d))"
        after += r"(?!\.\d|,\d{3}(?!\d))"
    return re.compile(before + phrase + after, 0 if word[0] == "-" else re.IGNORECASE)
