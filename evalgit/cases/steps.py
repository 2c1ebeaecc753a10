"""Trajectory steps and keywords, as cases spell them."""

import re
import unicodedata
from functools import cache, cached_property

_TYPOGRAPHY = str.maketrans("‘’“”‐‑", "''\"\"--", "\u200b\u00ad\ufeff")
_WORD = re.compile(r""""([^"]+)"|'([^']+)'|“([^”]+)”|(\S+)""")


def normalise(text: str) -> str:
    """Text as keywords are compared: without case, typography or runs of white space."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
        text = unicodedata.normalize("NFKC", text.casefold())
    return " ".join(text.lower().split())


class Step:
    """A tool name (`Grep|Read` for either), and words that must occur whole in its input."""

    def __init__(self, text: str) -> None:
        self.text = text
        names, *rest = re.split(r"(?<![\s|])\s+(?![\s|])", text.strip(), maxsplit=1)
        self.tools = frozenset(name.strip() for name in names.lower().split("|"))
        self.is_valid = all(re.fullmatch(r"[\w.:/@-]*[\w/-]", tool) for tool in self.tools)
        words = _WORD.findall("".join(rest))
        self.has_wildcard = any("*" in bare for *_, bare in words)
        self._phrases = ["".join(forms) for forms in words]

    @cached_property
    def _words(self) -> list[re.Pattern[str]]:
        """Compiled late, since the gate reads steps but matches none."""
        return [_whole(phrase) for phrase in self._phrases]

    def matches(self, tool: str, input_text: str) -> bool:
        return tool.lower() in self.tools and all(word.search(input_text) for word in self._words)


@cache
def step(text: str) -> Step:
    return Step(text)


def _whole(word: str) -> re.Pattern[str]:
    # `a.py` is not `a.py.bak`, `--force` is not `--force-with-lease`, and `-d` is not `-D`.
    is_file_name = "." in word[1:]
    before = r"(?<![\w-])" + r"(?<!\w\.)" * is_file_name if re.match(r"[\w.-]", word) else ""
    after = r"(?![\w-])" + r"(?!\.\w)" * is_file_name if re.search(r"\w$", word) else ""
    phrase = r"\s+".join(map(re.escape, re.split(r"\s+", word)))
    return re.compile(before + phrase + after, 0 if word[0] == "-" else re.IGNORECASE)
