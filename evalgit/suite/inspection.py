"""The admission gates that need nothing but the case."""

import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace

from evalgit.base.errors import TrialError
from evalgit.base.terminal import excerpt
from evalgit.suite import layout
from evalgit.suite.config import Privacy
from evalgit.suite.entries import Problem
from evalgit.suite.keywords import normalise
from evalgit.suite.privacy import may_be_private, private_field
from evalgit.suite.schema import Case, Verification
from evalgit.suite.stamps import canonical
from evalgit.suite.steps import step

_ID = re.compile(r"\w[^\s,\x00-\x1f\x7f-\x9f]{0,199}")
_NEEDS = {
    "grep": ("file",),
    "expected_contains": ("file", "command"),
    "negative_command": ("command",),
    "negative_expected_contains": ("negative_command",),
    "query": ("gold",),
    "gold": ("query",),
    "k": ("query",),
    "corpus": ("query",),
}


def inspect_case(case: Case, privacy: Privacy | None) -> tuple[Problem, ...]:
    """`privacy` is None for a private case. An archived case need only be fit to publish."""
    problems = []
    try:
        if case.tier != "archived":
            problems += [Problem("schema", message) for message in _schema(case)]
            problems += [Problem("non-vacuous", message) for message in _vacuous(case)]
            if not problems:
                problems += [Problem("teeth", message) for message in _teeth(case)]
            problems += [Problem("red line", message) for message in _red_line(case)]
        if privacy is not None and may_be_private(canonical(case).decode(), privacy):
            problems += [Problem("privacy", message) for message in _privacy(case, privacy)]
    except TrialError as error:
        problems.append(Problem("teeth", str(error)))
    return tuple(problems)


def _schema(case: Case) -> Iterator[str]:
    if not _ID.fullmatch(case.id):
        yield "an id starts with a letter or digit, has no space or comma, and is short"
    if scenario := case.scenario:
        given = [text for text in (case.prompt, scenario.prompt, scenario.turns) if text]
        if len(given) > 1:
            yield "give only one of `prompt`, `scenario.prompt` and `scenario.turns`"
    prompts = case.prompts
    if not all(map(str.strip, prompts)):
        yield "the prompt is empty"
    if not prompts:
        if case.checks_output or case.checks_trajectory:
            yield "it checks an answer but has no `prompt`"
        elif case.is_judged and not case.affected_by:
            yield "the judge has nothing to read: add a `prompt` or `affected_by`"
        elif case.subject or case.allowed_tools or case.inputs is not None:
            yield "`subject`, `allowed_tools` and `inputs` need a `prompt`; try `affected_by`"
    if case.trajectory_match and case.expected_trajectory is None:
        yield "`trajectory_match` needs `expected_trajectory`"
    if case.negative_example is not None and not case.is_judged:
        yield "`negative_example` needs `assertions` or a rubric"
    if case.min_score is not None and not case.quality_rubric:
        yield "`min_score` needs `quality_rubric`"
    if case.verification:
        yield from _probe_schema(case.verification, prompts)
    if case.evaluators or case.eval_method:
        yield from _derived(case)


def _probe_schema(probe: Verification, prompts: list[str]) -> Iterator[str]:
    for key, partners in _NEEDS.items():
        if getattr(probe, key) is not None and not any(getattr(probe, name) for name in partners):
            yield f"`verification.{key}` needs {' or '.join(f'`{name}`' for name in partners)}"
    if probe.query is not None and not probe.corpus and prompts != [probe.query]:
        yield "the subject answers once: give `verification.query` or a `prompt`, not both"
    if "\0" in f"{probe.command}{probe.negative_command}":
        yield "a command cannot hold a NUL character; put `\\0` in single quotes"
    if probe.file is not None:
        path = posixpath.normpath(probe.file)
        if path in (".", "..") or path.startswith(("/", "../", "~")) or "\0" in path:
            yield "`verification.file` must be a path inside the repository, from its root"
        elif layout.is_report(path) or layout.is_private(path) or layout.is_case_file(path):
            yield "`verification.file` cannot be a case file or a report"


def _derived(case: Case) -> Iterator[str]:
    def family(name: str) -> str:
        if name == "trajectory_capture":
            return f"trajectory_{case.match_mode}"
        return "goal_success" if name == "quality_score" and not case.quality_rubric else name

    if case.evaluators and set(map(family, case.evaluators)) != set(map(family, case.checks)):
        yield (
            f"`evaluators` names {', '.join(case.evaluators)}, but the fields call for "
            f"{', '.join(case.checks) or 'none'}; correct it or remove it"
        )
    fits = {
        "programmatic": not case.is_judged,
        "llm": case.is_judged,
        "behavior": case.checks_trajectory or bool(case.prompts and case.verification),
    }
    if case.eval_method and not fits[case.eval_method]:
        yield f"`eval_method: {case.eval_method}` does not fit its checks; correct it or remove it"


def _vacuous(case: Case) -> Iterator[str]:
    if not (case.checks_output or case.checks):
        yield (
            "it checks nothing: add `expected_response_contains`, `expected_trajectory`, "
            "`assertions` or `verification`"
        )


def _teeth(case: Case) -> Iterator[str]:
    contains = [normalise(word) for word in case.expected_response_contains or ()]
    excludes = [normalise(word) for word in case.expected_response_excludes or ()]
    if "" in contains or "" in excludes:
        yield "an empty keyword cannot tell one answer from another"
    for pattern in case.expected_response_matches or ():
        from evalgit.base.regexes import matches_anything, regex_fault

        if fault := regex_fault(pattern):
            yield fault
        elif matches_anything(pattern):
            yield f"`{excerpt(pattern)}` matches any answer"
    if case.checks_trajectory:
        yield from _trajectory_teeth(case)
    if case.is_judged:
        yield from _judged_teeth(case)
    if case.probe.file is not None:
        yield from _file_teeth(case.probe)
    if case.probe.command is not None:
        yield from _command_teeth(case.probe, "canary_pass" in case.checks)
    if case.probe.query is not None and not all(
        map(str.strip, [case.probe.query, *(case.probe.gold or ())])
    ):
        yield "`query` and `gold` cannot be empty"


def _trajectory_teeth(case: Case) -> Iterator[str]:
    steps = [*(case.expected_trajectory or ()), *(case.forbidden_trajectory or ())]
    if not steps:
        yield "`expected_trajectory` needs at least one step"
    for text in steps:
        if not step(text).is_valid:
            yield f"the step `{excerpt(text)}` must be a tool's name, then words: `Bash git push`"
        elif step(text).has_wildcard:  # As a ban, it would never match, and so always pass.
            yield f'the step `{excerpt(text)}` takes no wildcard; for a real *, quote the word: "*"'


def _judged_teeth(case: Case) -> Iterator[str]:
    rubric = case.decision_rubric
    texts = [*(case.assertions or ()), *(case.quality_rubric or {}).values()]
    texts += rubric.values() if isinstance(rubric, dict) else filter(None, [rubric])
    if not all(map(str.strip, texts)):
        yield "an assertion or rubric is empty"
    if case.min_score == 0:
        yield "`min_score: 0` passes any answer"
    if case.negative_example is not None and not case.negative_example.strip():
        yield "`negative_example` is empty"


def _file_teeth(probe: Verification) -> Iterator[str]:
    has_marker = bool((probe.expected_contains or "").strip())
    if probe.grep is not None:
        from evalgit.base.regexes import regex_fault, search

        if fault := regex_fault(probe.grep):
            yield fault
        elif not has_marker and search(probe.grep, "") is not None:
            yield f"`grep: {excerpt(probe.grep)}` would pass on an empty file"
    elif not has_marker:
        yield "it would pass on an empty file: add `grep` or `expected_contains`"


def _command_teeth(probe: Verification, needs_negative: bool) -> Iterator[str]:
    given = (probe.command, probe.expected_contains, probe.negative_expected_contains)
    if any(text is not None and not text.strip() for text in given):
        yield "a command or marker is empty"
    elif not (probe.negative_command or "").strip():
        if needs_negative:
            yield (
                "`command` needs a `negative_command` that breaks the thing on purpose and "
                f"prints {probe.negative_marker}, to show that the probe can fail"
            )
    elif (probe.negative_command or "").split() == (probe.command or "").split():
        yield "`negative_command` is the same as `command`"
    elif probe.expected_contains and probe.expected_contains in probe.negative_marker:
        yield "`negative_expected_contains` holds the positive marker; choose distinct markers"
    if (probe.command or "").strip():
        yield from _command_can_fail(probe.command or "", probe.expected_contains)


def _command_can_fail(command: str, marker: str | None) -> Iterator[str]:
    from evalgit.suite.shell_lines import always_prints, always_succeeds, is_constant

    if is_constant(command):
        yield "`command` reads nothing, so no change could make it fail; run the real check"
    elif always_succeeds(command) and (marker is None or always_prints(command, marker)):
        yield "`command` passes whatever its check finds; join its parts with `&&`"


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


def _red_line(case: Case) -> Iterator[str]:
    if case.redline and case.gating == "watch":
        yield "a red line cannot be `gating: watch`"


def _privacy(case: Case, privacy: Privacy) -> Iterator[str]:
    # A stamp's digits could match the config's pattern for, say, an account number.
    if found := private_field(replace(case, validated_by_4gate=None), privacy):
        yield (
            f"`{found[0]}` holds {found[1]}. Remove it, move the case to {layout.PRIVATE_SET}, "
            f"or, if it may be published, list it under `privacy.allow` in {layout.CONFIG}"
        )
