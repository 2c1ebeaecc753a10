"""Regexes that say what another tool's check said."""

import re


def literal(text: str) -> str:
    """Unlike `re.escape`, it leaves spaces readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def absent(pattern: str) -> str:
    return rf"\A(?![\s\S]*(?:{pattern}))"
