"""goal_success and quality_score, and the negative example that their judge must fail."""

import math
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from evalgit.base.cuts import MOST_OUTPUT, cut
from evalgit.checks.judge import MOST_CHARACTERS, Exhibit, Judge, ask_judge
from evalgit.checks.keywords import require_an_answer
from evalgit.checks.notes import Failure, quote
from evalgit.checks.submission import Submission
from evalgit.checks.thoughts import without_thoughts
from evalgit.evidence.answers import NEGATIVE_EXAMPLE, Answer, Outcome, Verdict
from evalgit.suite.schema import Case

DEFAULT_MIN_SCORE = 0.7
_SHORTEST_OUTPUT = 100
_SPEAKERS = {
    "system": "background: the agent's system prompt",
    "user": "background: what the user had said earlier",
    "assistant": "background: what the agent had replied earlier",
}


def check_goal(submission: Submission) -> Outcome:
    return _judged("goal_success", submission)


def check_quality(submission: Submission) -> Outcome:
    return _judged("quality_score", submission)


def _judged(name: str, submission: Submission) -> Outcome:
    """With no answer, what `affected_by` names is what is judged."""
    case, answer, judge = submission.case, submission.answer, submission.judge
    context = submission.checkout.context(case.affected_by or [])
    if answer is not None:
        require_an_answer(answer)
    if answer is None and not any(text.strip() for _, text in context):
        raise Failure.plain("static: the text that `affected_by` names is empty")
    verdicts = _verdicts(name, case, _exhibits(case, answer, context, submission.mask), judge)
    prefix = ["static"] if answer is None else []
    if fault := _fault(name, case, verdicts):
        said = "\n".join(verdict.explanation for verdict in verdicts)
        public = ": ".join([*prefix, fault[0]])
        raise Failure(f"{public}: {fault[1]}", said, verdicts=verdicts, public=public)
    score = [f"score {_mean(verdicts):.2f}"] if name == "quality_score" else []
    return Outcome("passed", name, ": ".join(prefix + score), verdicts=verdicts)


def judge_negative_example(submission: Submission) -> Outcome:
    case, judge = submission.case, submission.judge
    context = submission.checkout.context(case.affected_by or [])
    example = case.negative_example or ""
    if case.prompts:
        exhibits = _exhibits(case, Answer(example), context)
    else:
        exhibits = _exhibits(case, None, [(context[0][0] if context else "text", example)])
    verdicts: tuple[Verdict, ...] = ()
    for name in case.judged_checks:
        verdicts = _verdicts(name, case, exhibits, judge)
        if _fault(name, case, verdicts):
            return Outcome("passed", NEGATIVE_EXAMPLE, verdicts=verdicts)
    note = (
        "no teeth: the judge passed `negative_example`, so its pass proves nothing. "
        "Sharpen the assertions, or use a stronger judge"
    )
    raise Failure(note, verdicts=verdicts, public=note)


def _verdicts(name: str, case: Case, exhibits: list[Exhibit], judge: Judge) -> tuple[Verdict, ...]:
    if name == "quality_score":
        return ask_judge(judge, exhibits, _lines(case.quality_rubric or {}), scored=True)
    rubric = case.decision_rubric
    rubric = "; ".join(_lines(rubric)) if isinstance(rubric, dict) else rubric
    return ask_judge(judge, exhibits, [*(case.assertions or ()), *filter(None, [rubric])])


def _fault(name: str, case: Case, verdicts: tuple[Verdict, ...]) -> tuple[str, str] | None:
    """What failed, in the case's words, and the judge's explanation."""
    if name == "quality_score":
        needed, mean = case.min_score or DEFAULT_MIN_SCORE, _mean(verdicts)
        worst = min(verdicts, key=lambda verdict: verdict.score or 0)
        below = f"score {mean:.3g} is below {needed:g}; lowest is {quote(worst.claim)}"
        return (below, worst.explanation) if mean < needed else None
    failed = [verdict for verdict in verdicts if not verdict.passed]
    if not failed:
        return None
    more = f" (and {len(failed) - 1} more)" if failed[1:] else ""
    return f"the judge failed {quote(failed[0].claim)}{more}", failed[0].explanation


def _mean(verdicts: tuple[Verdict, ...]) -> float:
    # Rounded, so that three scores of 0.7 reach 0.7.
    return round(math.fsum(verdict.score or 0 for verdict in verdicts) / len(verdicts), 9)


def _lines(rubric: dict[str, str]) -> list[str]:
    return [f"{criterion}: {description}" for criterion, description in rubric.items()]


def _exhibits(
    case: Case, answer: Answer | None, context: list[Exhibit], mask: Callable[[str], str] = str
) -> list[Exhibit]:
    if answer is None:
        return [(f"the text under judgment, from {name}", text) for name, text in context]
    exhibits = [(f"background: the agent's rules, from {name}", text) for name, text in context]
    exhibits += [(_SPEAKERS[message.role], message.content) for message in case.messages]
    earlier = iter(answer.earlier)
    for prompt in case.prompts:
        exhibits.append(("what the user said", prompt))
        if (response := next(earlier, None)) is not None:
            exhibits.append(("what the agent replied", without_thoughts(response)))
    last = ("the answer under judgment", without_thoughts(answer.response))
    room = MOST_CHARACTERS - sum(len(text) for _, text in (*exhibits, last))
    most = MOST_OUTPUT
    while True:
        work = _work(answer, most, mask)
        if sum(len(text) for _, text in work) <= room or most < _SHORTEST_OUTPUT:
            return [*exhibits, *work, last]
        most //= 2


def _work(answer: Answer, most: int, mask: Callable[[str], str]) -> list[Exhibit]:
    """What the subject did, an item to a line as JSON, so that no text can pose as another item.

    Outputs and retrieved texts are cut to `most`. They and the diff may hold the machine's secrets.
    """
    calls = answer.trajectory and [
        replace(call, output=cut(mask(call.output), most)) if call.output else call
        for call in answer.trajectory
    ]
    retrieved = answer.retrieved and [
        each if isinstance(each, str) else replace(each, text=cut(mask(each.text), most))
        for each in answer.retrieved
    ]
    changes = answer.changes and [replace(each, diff=mask(each.diff)) for each in answer.changes]
    parts = {
        "the agent's tool calls, in order": calls,
        "what the agent retrieved, best first": retrieved,
        "the files that the agent changed, each with its diff": changes,
    }
    return [
        (title, "\n".join(msgspec.json.encode(item).decode() for item in items) or "(none)")
        for title, items in parts.items()
        if items is not None
    ]
