"""Trajectory steps, as cases spell them."""

import re
from functools import cache, cached_property

_WORD = re.compile(r"""([\w.-]+=)?(?:"([^"]+)"|'([^']+)'|“([^”]+)”)|(\S+)""")
_ARGUMENT = re.compile(r"(?s)([\w.-]+=)(.+)")
_NUMBER = re.compile(r"(-?\d+)(?:\.(\d+))?")


class Step:
    """A tool name (`Grep|Read` for either), and words that must occur whole in its input."""

    def __init__(self, text: str) -> None:
        self.text = text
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


@cache
def step(text: str) -> Step:
    return Step(text)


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
