"""The table of check kinds: a row for each, and the admission rules that the rows name."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct

from evalgit.base.terminal import excerpt
from evalgit.suite import answer_rules, layout
from evalgit.suite.fields import CaseFields, Verification
from evalgit.suite.steps import step_faults

Naming = Literal["file", "pattern", "command"]
Reads = Literal[
    "answer",
    "usage",
    "trajectory",
    "retrieval",
    "changes",
    "workspace",
    "code",
    "embedder",
    "judge",
]
# With the judge, these are the checks that a `negative_example` is tried on.
ON_THE_ANSWER = frozenset({"answer", "code", "embedder"})
Rule = Callable[[CaseFields], Iterable[str]]


class Field(Struct, frozen=True):
    path: str
    # Losing a check, or an item of it, is a weakening. Any change to a term is listed.
    role: Literal["check", "term"] = "check"
    # In a sequence, order, repeats and emptiness matter. Prose is compared as keywords are.
    form: Literal["items", "sequence", "prose", "patterns", "json", "schema"] = "items"
    needs: tuple[str, ...] = ()  # One of these fields beside it.
    inputs: Callable[[Any], dict[Naming, list[str]]] | None = None  # The files that it names.
    flag: str = ""  # Of `case add`, for a field at the top of a case.
    help: str = ""

    def of(self, case: CaseFields) -> Any:
        record, _, name = self.path.rpartition(".")
        return getattr(getattr(case, record) if record else case, name, None)


class CheckKind(Struct, frozen=True):
    names: tuple[str, ...]  # In reports and `evaluators`.
    function: str  # `module:function` in `evalgit.checks`.
    # `audit` tries an echo on what reads only the "answer", so that may run no code and no model.
    reads: Reads
    applies: Callable[[CaseFields], object]
    fields: tuple[Field, ...]
    teeth: Rule  # Why it could never fail.
    schema: Rule = lambda _: ()
    usual_name: Callable[[CaseFields], str] | None = None  # If not the first.

    def name(self, case: CaseFields) -> str:
        """The last of several names is an alias, which a case asks for in `evaluators`."""
        if self.names[-1] in (case.evaluators or ()):
            return self.names[-1]
        return self.usual_name(case) if self.usual_name else self.names[0]


def _keyword_teeth(case: CaseFields) -> Iterator[str]:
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


def _trajectory_teeth(case: CaseFields) -> Iterator[str]:
    steps = [*(case.expected_trajectory or ()), *(case.forbidden_trajectory or ())]
    if not steps:
        yield "`expected_trajectory` needs at least one step"
    for written in steps:
        yield from step_faults(written)


def _change_teeth(case: CaseFields) -> Iterator[str]:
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


def _trigger_schema(case: CaseFields) -> Iterator[str]:
    if case.prompt is not None or case.scenario or sum(bool(k.applies(case)) for k in KINDS) > 1:
        yield (
            "a trigger set ends each trial when its `skill` fires, so it takes no `prompt` and no "
            "other check. To choose which skills are present, write `skills`"
        )


def _trigger_teeth(case: CaseFields) -> Iterator[str]:
    name = re.escape((case.skill or "").strip().rpartition(":")[2])
    by_name = re.compile(rf"(?i)(?:\A\s*/|(?<!\w)\$)(?:[\w-]+:)?{name}(?![\w-])")
    seen = set()
    for prompt in case.prompts:
        if prompt in seen:
            yield f'the prompt "{excerpt(prompt)}" is listed twice'
        elif by_name.search(prompt):
            yield f'"{excerpt(prompt)}" calls the skill by name, so the agent has no choice to make'
        seen.add(prompt)


def _goal_teeth(case: CaseFields) -> Iterator[str]:
    rubric = case.decision_rubric
    texts = rubric.values() if isinstance(rubric, dict) else filter(None, [rubric])
    if not all(map(str.strip, [*(case.assertions or ()), *texts])):
        yield "an assertion or rubric is empty"


def _quality_teeth(case: CaseFields) -> Iterator[str]:
    if not all(map(str.strip, (case.quality_rubric or {}).values())):
        yield "an assertion or rubric is empty"
    if case.min_score == 0:
        yield "`min_score: 0` passes any answer"


def _recall_schema(case: CaseFields) -> Iterator[str]:
    if not case.probe.corpus and case.prompts != [case.probe.query]:
        yield "the subject answers once: give `verification.query` or a `prompt`, not both"


def _recall_teeth(case: CaseFields) -> Iterator[str]:
    if not all(map(str.strip, [case.probe.query or "", *(case.probe.gold or ())])):
        yield "`query` and `gold` cannot be empty"


def _file_schema(case: CaseFields) -> Iterator[str]:
    path = posixpath.normpath(case.probe.file or "")
    if path in (".", "..") or path.startswith(("/", "../", "~")) or "\0" in path:
        yield "`verification.file` must be a path inside the repository, from its root"
    elif layout.is_report(path) or layout.is_private(path) or layout.is_case_file(path):
        yield "`verification.file` cannot be a case file or a report"


def _file_teeth(case: CaseFields) -> Iterator[str]:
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


def _command_schema(case: CaseFields) -> Iterator[str]:
    if "\0" in f"{case.probe.command}{case.probe.negative_command}":
        yield "a command cannot hold a NUL character; put `\\0` in single quotes"
    if case.probe.stays_passing and not case.prompts:
        yield "`stays_passing` needs a `prompt`"


def _command_teeth(case: CaseFields) -> Iterator[str]:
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


def _custom_teeth(case: CaseFields) -> Iterator[str]:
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


# Cheapest first, which is the order of grading.
# fmt: off
KINDS = (
    CheckKind(
        ("file_contains",), "probes:check_file", "workspace",
        applies=lambda case: case.probe.file is not None,
        fields=(
            Field("verification.file", inputs=lambda path: {"file": [path]}),
            Field("verification.grep", needs=("file",)),
            Field("verification.expected_contains", needs=("file", "command")),
        ),
        teeth=_file_teeth, schema=_file_schema,
    ),
    CheckKind(
        ("keyword_match",), "keywords:check_keywords", "answer",
        applies=lambda case: case.expected_response_contains
            or case.expected_response_excludes or case.expected_response_matches,
        fields=(
            Field("expected_response_contains", form="prose",
                  flag="--contains", help="The answer must hold this."),
            Field("expected_response_excludes", form="prose",
                  flag="--excludes", help="The answer must not hold this."),
            Field("expected_response_matches",
                  flag="--matches", help="The answer must match this regex."),
        ),
        teeth=_keyword_teeth,
    ),
    CheckKind(
        ("exact_match",), "keywords:check_equals", "answer",
        applies=lambda case: case.expected_response_equals is not None,
        fields=(
            Field("expected_response_equals", flag="--equals", help="The answer must be this."),
        ),
        teeth=answer_rules.equals_teeth,
    ),
    CheckKind(
        ("json_match",), "json_answers:check_subset", "answer",
        applies=lambda case: case.expected_json is not None,
        fields=(
            Field("expected_json", form="json",
                  flag="--holds-json", help="The answer must be JSON that holds this."),
        ),
        teeth=answer_rules.json_teeth,
    ),
    CheckKind(
        ("json_schema",), "json_answers:check_schema", "answer",
        applies=lambda case: case.expected_json_schema is not None,
        fields=(
            Field("expected_json_schema", form="schema", flag="--json-schema",
                  help="The answer must meet this JSON Schema, or the one in this file."),
        ),
        teeth=answer_rules.schema_teeth,
    ),
    CheckKind(
        ("budget",), "budget:check_budget", "usage",
        applies=lambda case: case.budget is not None,
        fields=(
            Field("budget", flag="--budget",
                  help="The most that a trial may use, such as seconds=5,tokens=2000."),
        ),
        teeth=answer_rules.budget_teeth,
    ),
    CheckKind(
        ("trajectory_in_order", "trajectory_exact", "trajectory_any_order", "trajectory_capture"),
        "trajectory:check_trajectory", "trajectory",
        applies=lambda case: case.expected_trajectory is not None or case.forbidden_trajectory,
        fields=(
            Field("expected_trajectory", form="sequence"),
            Field("forbidden_trajectory"),
            Field("trajectory_match", "term", needs=("expected_trajectory",)),
        ),
        teeth=_trajectory_teeth, usual_name=lambda case: f"trajectory_{case.match_mode}",
    ),
    CheckKind(
        ("file_changes",), "changes:check_changes", "changes",
        applies=lambda case: case.unchanged or case.changed,
        fields=(
            Field("unchanged", form="patterns",
                  flag="--unchanged", help="The subject must leave these files alone."),
            Field("changed", form="patterns",
                  flag="--changed", help="The subject must change a file that this matches."),
        ),
        teeth=_change_teeth,
    ),
    CheckKind(
        ("skill_trigger",), "triggers:check_trigger", "trajectory",
        applies=lambda case: case.should_trigger or case.should_not_trigger,
        fields=(
            Field("skill", "term", needs=("should_trigger", "should_not_trigger")),
            Field("should_trigger", needs=("skill",)),
            Field("should_not_trigger", needs=("skill",)),
        ),
        teeth=_trigger_teeth, schema=_trigger_schema,
    ),
    CheckKind(
        ("recall_at_k",), "recall:check_recall", "retrieval",
        applies=lambda case: case.probe.query is not None,
        fields=(
            Field("verification.query", needs=("gold",)),
            Field("verification.gold", needs=("query",)),
            Field("verification.k", "term", needs=("query",)),
            Field("verification.corpus", "term", needs=("query",),
                  inputs=lambda patterns: {"pattern": patterns}),
        ),
        teeth=_recall_teeth, schema=_recall_schema,
    ),
    CheckKind(
        ("canary_pass", "runtime_health"), "probes:check_command", "workspace",
        applies=lambda case: case.probe.command is not None,
        fields=(
            Field("verification.command", inputs=lambda line: {"command": [line]}),
            Field("verification.negative_command", needs=("command",),
                  inputs=lambda line: {"command": [line]}),
            Field("verification.negative_expected_contains", "term", needs=("negative_command",)),
            Field("verification.stays_passing", "term", needs=("command",)),
            Field("verification.observe", "term", needs=("command",)),
        ),
        teeth=_command_teeth, schema=_command_schema,
    ),
    CheckKind(
        ("custom_check",), "custom:check_custom", "code",
        applies=lambda case: case.check,
        fields=(
            Field("check", flag="--check",
                  help="Your own module:function or command must pass the answer."),
        ),
        teeth=_custom_teeth, schema=answer_rules.custom_schema,
    ),
    CheckKind(
        ("similarity",), "similarity:check_similar", "embedder",
        applies=lambda case: case.similar,
        fields=(
            Field("similar", flag="--similar", help="The answer must mean much the same as this."),
        ),
        teeth=answer_rules.similar_teeth,
    ),
    CheckKind(
        ("goal_success",), "judged:check_goal", "judge",
        applies=lambda case: case.assertions or case.decision_rubric,
        fields=(
            Field("assertions", form="prose", flag="--assert", help="A judge must find this true."),
            Field("decision_rubric"),
        ),
        teeth=_goal_teeth,
    ),
    CheckKind(
        ("quality_score",), "judged:check_quality", "judge",
        applies=lambda case: case.quality_rubric,
        fields=(Field("quality_rubric"), Field("min_score", "term", needs=("quality_rubric",))),
        teeth=_quality_teeth,
    ),
)
# fmt: on

FIELDS = {field.path: field for kind in KINDS for field in kind.fields}
_NAMING = [field for field in FIELDS.values() if field.inputs]
_of_probe = attrgetter(*(field.path.removeprefix("verification.") for field in _NAMING))


def naming_values(case: CaseFields) -> tuple[Any, ...]:
    """The values that name files. One call, since the gate asks it of every case."""
    values: tuple[Any, ...] = _of_probe(case.probe)
    return values


def named(case: CaseFields, naming: Naming) -> list[str]:
    """The files, patterns or commands that a case's checks read or run."""
    return [
        text
        for field, value in zip(_NAMING, naming_values(case), strict=True)
        if value and field.inputs
        for text in field.inputs(value).get(naming, ())
    ]
