"""promptfoo's assertions as checks."""

import re
from typing import Any

from evalgit.curation.importing.candidate import Candidate, absent, as_list, literal
from evalgit.suite.keywords import normalise

_MATCHES = "expected_response_matches"
_CONTAINS = re.compile(r"(i?)contains(-all|-any)?")
_ANCHORS = {"equals": r"\A{}\Z", "starts-with": r"\A{}"}
# Syntax that JavaScript, with no flags, reads otherwise than Python does.
_DIALECT = re.compile(r"\\[^\WbBdDsSwWfnrtvux0-9]|\\u\{|\[\^?\]|\[:|\{,|\(\?[a-zA-Z]|\{[eids]")
_CELL = re.compile(
    r"((?:not-)?(?:i?contains(?:-\w+)?|is-[\w-]+|equals|regex|starts-with|llm-rubric|grade|"
    r"javascript|fn|eval|python|ruby|similar|levenshtein|rouge-n|bleu|gleu|meteor|cost|latency|"
    r"perplexity(?:-score)?|webhook|classifier|moderation|factuality|g-eval|answer-relevance|"
    r"context-\w+|model-graded-\w+|finish-reason|word-count))(?:\(([\d.]+)\))?(?::(.*))?",
    re.DOTALL,
)


def assertion_of_cell(cell: str) -> dict[str, Any]:
    """An `__expected` cell. With no type before it, the answer must equal it."""
    if not (found := _CELL.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    kind = "llm-rubric" if found[1] == "grade" else found[1]
    return {"type": kind, "value": (found[3] or "").strip(), "threshold": found[2]}


def carry(candidate: Candidate, assertion: dict[str, Any]) -> None:
    kind, value = str(assertion.get("type")), assertion.get("value")
    stated = {key: item for key, item in assertion.items() if item is not None}
    extras = stated.keys() - {"type", "value", "metric", "weight"}
    # A weight of 0 makes an assertion pass whatever the answer.
    is_muted = re.fullmatch(r"0(\.0*)?", str(stated.get("weight")))
    if is_muted or "transform" in extras or not _translate(candidate, kind, value):
        candidate.lose("an assertion was left out", stated)
    elif extras:
        candidate.lose(f"settings of `{kind}`", {key: stated[key] for key in sorted(extras)})


def _translate(candidate: Candidate, kind: str, value: Any) -> bool:
    base, negated = kind.removeprefix("not-"), kind.startswith("not-")
    takes_list = base.endswith(("-all", "-any"))
    texts = as_list(value)
    if not texts or not all(isinstance(text, str) and text for text in texts):
        return False
    if texts[0].startswith(("file://", "package:")) or (texts is value and not takes_list):
        return False
    if form := _CONTAINS.fullmatch(base):
        if takes_list and isinstance(value, str):
            texts = [text.strip() for text in value.split(",")]
        _contains(candidate, texts, bool(form[1]), form[2] == "-any", negated)
    elif base in _ANCHORS:
        pattern = _ANCHORS[base].format(literal(value.strip() if base == "equals" else value))
        candidate.add(_MATCHES, absent(pattern) if negated else pattern)
    elif base == "regex":
        flags = from_javascript(candidate, value)
        candidate.add(_MATCHES, flags + (absent(value) if negated else value))
    elif kind == "llm-rubric":
        candidate.add("assertions", value.strip())
    else:
        return False
    return True


def from_javascript(candidate: Candidate, pattern: str) -> str:
    """The flags with which Python reads a regex as JavaScript does, as far as it can."""
    if _DIALECT.search(pattern.replace("\\\\", "")):
        candidate.lose("this regex may mean something else in JavaScript", pattern)
    return "(?a)" if re.search(r"\\[wWdDbB]", pattern) else ""


def _contains(
    candidate: Candidate, texts: list[str], any_case: bool, any_of: bool, negated: bool
) -> None:
    each_alone = len(texts) == 1 or any_of == negated
    if any_case and each_alone and all(normalise(text) == text.lower() for text in texts):
        candidate.add(f"expected_response_{'excludes' if negated else 'contains'}", *texts)
        if not negated:  # To promptfoo, `valid` is in "invalid".
            candidate.sharpen(*(f"(?i){literal(text)}" for text in texts), instead_of=texts)
        return
    flag = "(?i)" if any_case else ""
    for group in [[text] for text in texts] if each_alone else [texts]:
        if any_of or each_alone:
            pattern = "|".join(map(literal, group))
        else:
            pattern = r"\A" + "".join(rf"(?=[\s\S]*{literal(text)})" for text in group)
        candidate.add(_MATCHES, flag + (absent(pattern) if negated else pattern))
