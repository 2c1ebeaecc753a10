"""Admission rules for the kinds of check that `answer_rules` does not cover."""

import posixpath
import re
from collections.abc import Iterator

from evalgit.base.terminal import excerpt
from evalgit.suite import layout
from evalgit.suite.fields import CaseFields, Verification
from evalgit.suite.steps import step_faults


def keyword_teeth(case: CaseFields) -> Iterator[str]:
    from evalgit.suite.keywords import normalise

    words = *(case.expected_response_contains or ()), *(case.expected_response_excludes or ())
    if not all(map(normalise, words)):
        yield "an empty keyword cannot tell one answer from another"
    for pattern in case.expected_response_matches or ():
        from evalgit.base.regexes import matches_anything, regex_fault

        if fault := regex_fault(pattern):
            yield fault
        elif matches_anything(pattern):
            yield f"`{excerpt(pattern)}` matches any answer"


def trajectory_teeth(case: CaseFields) -> Iterator[str]:
    steps = [*(case.expected_trajectory or ()), *(case.forbidden_trajectory or ())]
    if not steps:
        yield "`expected_trajectory` needs at least one step"
    for written in steps:
        yield from step_faults(written)


def change_teeth(case: CaseFields) -> Iterator[str]:
    for key, patterns in (("unchanged", case.unchanged), ("changed", case.changed)):
        for text in patterns or ():
            if not text.strip("! ") or text.startswith("~") or "\\" in text.replace("\\[", ""):
                yield f"`{key}` takes paths from the root, with forward slashes, not `{text}`"
            elif f"!{text}" in (patterns or ()):
                yield f"`{key}` names `{excerpt(text)}` and also excludes it"
        if patterns and all(text.startswith("!") for text in patterns):
            yield f"`{key}` only excludes; to exclude from all files, start with '*'"
    for text in sorted({*(case.unchanged or ())} & {*(case.changed or ())}):
        if not text.startswith("!"):
            yield f"`{excerpt(text)}` cannot be both `changed` and `unchanged`"


def trigger_teeth(case: CaseFields) -> Iterator[str]:
    name = re.escape((case.skill or "").strip().rpartition(":")[2])
    by_name = re.compile(rf"(?i)(?:\A\s*/|(?<!\w)\$)(?:[\w-]+:)?{name}(?![\w-])")
    seen = set()
    for prompt in case.prompts:
        if prompt in seen:
            yield f'the prompt "{excerpt(prompt)}" is listed twice'
        elif by_name.search(prompt):
            yield f'"{excerpt(prompt)}" calls the skill by name, so the agent has no choice to make'
        seen.add(prompt)


def goal_teeth(case: CaseFields) -> Iterator[str]:
    rubric = case.decision_rubric
    texts = rubric.values() if isinstance(rubric, dict) else filter(None, [rubric])
    if not all(map(str.strip, [*(case.assertions or ()), *texts])):
        yield "an assertion or rubric is empty"


def quality_teeth(case: CaseFields) -> Iterator[str]:
    if not all(map(str.strip, (case.quality_rubric or {}).values())):
        yield "an assertion or rubric is empty"
    if case.min_score == 0:
        yield "`min_score: 0` passes any answer"


def recall_schema(case: CaseFields) -> Iterator[str]:
    if not case.probe.corpus and case.prompts != [case.probe.query]:
        yield "the subject answers once: give `verification.query` or a `prompt`, not both"


def recall_teeth(case: CaseFields) -> Iterator[str]:
    if not all(map(str.strip, [case.probe.query or "", *(case.probe.gold or ())])):
        yield "`query` and `gold` cannot be empty"


def file_schema(case: CaseFields) -> Iterator[str]:
    path = posixpath.normpath(case.probe.file or "")
    if path in (".", "..") or path.startswith(("/", "../", "~")) or "\0" in path:
        yield "`verification.file` must be a path inside the repository, from its root"
    elif layout.is_report(path) or layout.is_private(path) or layout.is_case_file(path):
        yield "`verification.file` cannot be a case file or a report"


def file_teeth(case: CaseFields) -> Iterator[str]:
    probe = case.probe
    has_marker = bool((probe.expected_contains or "").strip())
    if probe.grep is not None:
        from evalgit.base.regexes import regex_fault, search

        if fault := regex_fault(probe.grep):
            yield fault
        elif not has_marker and search(probe.grep, "") is not None:
            yield f"`grep: {excerpt(probe.grep)}` would pass on an empty file"
    elif not has_marker:
        yield "it would pass on an empty file: add `grep` or `expected_contains`"


def command_schema(case: CaseFields) -> Iterator[str]:
    if "\0" in f"{case.probe.command}{case.probe.negative_command}":
        yield "a command cannot hold a NUL character; put `\\0` in single quotes"
    if case.probe.stays_passing and not case.prompts:
        yield "`stays_passing` needs a `prompt`"


def command_teeth(case: CaseFields) -> Iterator[str]:
    probe = case.probe
    given = (probe.command, probe.expected_contains, probe.negative_expected_contains)
    if any(text is not None and not text.strip() for text in given):
        yield "a command or marker is empty"
    elif not (probe.negative_command or "").strip():
        if not case.prompts and "runtime_health" not in (case.evaluators or ()):
            yield (
                "`command` needs a `negative_command` that breaks the thing on purpose and "
                f"prints {probe.negative_marker}, to show that the probe can fail"
            )
    elif (probe.negative_command or "").split() == (probe.command or "").split():
        yield "`negative_command` is the same as `command`"
    elif probe.expected_contains and probe.expected_contains in probe.negative_marker:
        yield "`negative_expected_contains` holds the positive marker; choose distinct markers"
    yield from _command_can_fail(probe.command or "", probe.expected_contains)


def _command_can_fail(command: str, marker: str | None) -> Iterator[str]:
    from evalgit.suite.shell_lines import always_prints, always_succeeds, is_constant

    if is_constant(command):
        yield "`command` reads nothing, so no change could make it fail; run the real check"
    elif always_succeeds(command) and (marker is None or always_prints(command, marker)):
        yield "`command` passes whatever its check finds; join its parts with `&&`"


def custom_teeth(case: CaseFields) -> Iterator[str]:
    for check in case.check or ():
        if check.command:
            yield from (f"in `check`, {each}" for each in _command_can_fail(check.command, None))


def idle_negative(probe: Verification) -> str | None:
    """Why `negative_command` shows nothing about the probe, if that is certain."""
    if not (command := probe.negative_command):
        return None
    from evalgit.suite.shell_lines import always_prints, is_constant

    if is_constant(command):
        return (
            "`negative_command` runs no check, so it does not show that `command` can fail; "
            "run the same check on something broken"
        )
    if always_prints(command, probe.negative_marker):
        return (
            f"`negative_command` prints {excerpt(probe.negative_marker)} whatever its check "
            "finds; put `||` before the part that prints it"
        )
    return None
