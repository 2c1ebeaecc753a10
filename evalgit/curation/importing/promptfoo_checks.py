"""promptfoo's assertions as checks."""

import csv
import re
from typing import Any

from evalgit.curation.importing.candidate import Candidate, absent, as_list, literal
from evalgit.curation.importing.json_checks import require_json, require_json_equal
from evalgit.curation.importing.nunjucks import printed
from evalgit.curation.importing.promptfoo_code import FILE, Setting, add_command, is_simple_schema
from evalgit.curation.importing.sources import parse_typed
from evalgit.suite.keywords import normalise

_MATCHES = "expected_response_matches"
_CONTAINS = re.compile(r"(i?)contains(-all|-any)?")
_ANCHORS = {"equals": r"\A{}\Z", "starts-with": r"\A{}"}
# Syntax that JavaScript, with no flags, reads otherwise than Python does.
_DIALECT = re.compile(r"\\[^\WbBdDsSwWfnrtvux0-9]|\\u\{|\[\^?\]|\[:|\{,|\(\?[a-zA-Z]|\{[eids]")
_JUDGED = {
    "llm-rubric": "{}",
    "model-graded-closedqa": "The answer meets this criterion: {}",
    "factuality": "The answer may say less or more than this, but disagrees with none of it: {}",
}
_JUDGED["model-graded-factuality"] = _JUDGED["factuality"]
_BUDGETS = {"latency": ("seconds", 1000), "cost": ("cost_usd", 1)}
_TOOLS = "is-valid-openai-tools-call"
_TRIM = re.compile(r"\s*(return )?output\.trim\(\);?\s*")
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
    kind = "javascript" if kind in ("fn", "eval") else kind
    threshold = found[2] or (0.8 if kind == "similar" else None)
    return {"type": kind, "value": (found[3] or "").strip() or None, "threshold": threshold}


def needs_grader(kind: object) -> bool:
    return kind == "similar" or str(kind) in _JUDGED


def carry(candidate: Candidate, assertion: dict[str, Any], setting: Setting | None = None) -> None:
    stated = {key: item for key, item in assertion.items() if item is not None}
    rest = {key: item for key, item in stated.items() if key not in ("metric", "weight")}
    if stated.get("weight") == 0:
        candidate.remark("an assertion of weight 0, which cannot fail", stated)
    elif not _carry(candidate, rest, setting or Setting()):
        candidate.lose("an assertion was left out", stated)
    elif rest:
        candidate.lose(f"settings of `{stated['type']}`", dict(sorted(rest.items())))


def _carry(candidate: Candidate, rest: dict[str, Any], setting: Setting) -> bool:
    """It takes from `rest` what it carries over."""
    kind, value = str(rest.pop("type", None)), rest.pop("value", None)
    base = kind.removeprefix("not-")
    transforms = [str(code) for code in (setting.transform, rest.pop("transform", None)) if code]
    # evalgit's own checks never see the white space around an answer.
    is_as_given = all(map(_TRIM.fullmatch, transforms))
    if kind in _BUDGETS:
        if (most := _threshold(rest)) is not None:
            candidate.limit(_BUDGETS[kind][0], most / _BUDGETS[kind][1])
        return most is not None
    if needs_grader(kind):
        if setting.grader:
            rest.setdefault("provider", setting.grader)
        return is_as_given and _grade(candidate, kind, value, rest)
    if kind in ("python", "javascript"):
        given = {"value": value, "threshold": _threshold(rest), "config": rest.pop("config", None)}
        assertion = {"type": kind} | {key: item for key, item in given.items() if item is not None}
        is_code = isinstance(value, str) and value.strip() and not value.startswith("package:")
        return bool(is_code) and add_command(candidate, assertion, transforms, setting)
    if kind == _TOOLS:
        value = setting.tools
        if setting.output != "tools" or not all(map(is_simple_schema, value.values())):
            return False
    elif base == "is-json":
        value = parse_typed(value, candidate.where) if isinstance(value, str) else value
        if kind != base and value:
            return False
    elif base != "equals" or not isinstance(value, dict | list):
        value = _texts(base, value)
        if value is None:
            return False
    # promptfoo searches parsed JSON as it prints it again, without spaces.
    is_on_json = base == "is-json" or (base == "equals" and not isinstance(value, str))
    sees_the_same = setting.output != "tools" and (setting.output != "json" or is_on_json)
    if is_as_given and sees_the_same and _translate(candidate, kind, value):
        return True
    if base == "is-json" and not is_simple_schema(value or {}):
        return False
    return add_command(candidate, {"type": kind, "value": value}, transforms, setting)


def _threshold(rest: dict[str, Any]) -> float | None:
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e-\d+)?", str(rest.get("threshold"))):
        return float(rest.pop("threshold"))
    return None


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and not value.startswith((FILE, "package:"))


def _grade(candidate: Candidate, kind: str, value: Any, rest: dict[str, Any]) -> bool:
    if not _is_text(value) or (kind == "similar" and kind in candidate.fields):
        return False
    if kind == "similar":
        least = _threshold(rest)
        candidate.fields[kind] = {"to": value, "min": 0.75 if least is None else least}
    else:
        candidate.add("assertions", _JUDGED[kind].format(value.strip()))
    return True


def _texts(base: str, value: Any) -> str | list[str] | None:
    """What an assertion on text looks for. None if it is no such assertion."""
    if not (_CONTAINS.fullmatch(base) or base in (*_ANCHORS, "regex")):
        return None
    takes_list = base.endswith(("-all", "-any"))
    if takes_list and _is_text(value):
        cells = next(csv.reader([value.replace("\n", "\ue000")], skipinitialspace=True))
        value = [cell.replace("\ue000", "\n").strip() for cell in cells if cell.strip()]
    if isinstance(value, list) != takes_list:
        return None
    texts = [printed(each) if isinstance(each, int | float) else each for each in as_list(value)]
    if not texts or not all(map(_is_text, texts)):
        return None
    return texts if takes_list else str(texts[0])


def _translate(candidate: Candidate, kind: str, value: Any) -> bool:
    base, negated = kind.removeprefix("not-"), kind.startswith("not-")
    if form := _CONTAINS.fullmatch(base):
        _contains(candidate, as_list(value), bool(form[1]), form[2] == "-any", negated)
    elif kind == "is-json":
        return require_json(candidate, value)
    elif not isinstance(value, str):
        return kind == "equals" and require_json_equal(candidate, value)
    elif base in _ANCHORS:
        pattern = _ANCHORS[base].format(literal(value.strip() if base == "equals" else value))
        candidate.add(_MATCHES, absent(pattern) if negated else pattern)
    elif base == "regex":
        flags = from_javascript(candidate, value)
        candidate.add(_MATCHES, flags + (absent(value) if negated else value))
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
