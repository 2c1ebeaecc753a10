"""Regexes that say what another tool's check said."""

import re


def literal(text: str) -> str:
    """Unlike `re.escape`, it leaves spaces readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def absent(pattern: str, examples: list[str]) -> str:
    # Admission tries a pattern on its own text to see that it can fail, so a comment spells it.
    comments = [_comment(text) for text in examples if text not in pattern and "\n" not in text]
    return rf"\A(?![\s\S]*(?:{pattern})){''.join(comments)}"


def _comment(text: str) -> str:
    return f"(?x:#{text}\n)" if re.search(r"[\\)]", text) else f"(?#{text})"
