"""The trajectory matchers."""

from msgspec.structs import replace

from evalgit.base.errors import TrialError
from evalgit.base.terminal import excerpt, some
from evalgit.checks import calls as mappings
from evalgit.checks.notes import Failure, quote
from evalgit.checks.submission import Submission
from evalgit.evidence.answers import ToolCall
from evalgit.suite.steps import Step, step

_LONGEST_NAME = 200  # A name is repeated for each item of its list.


def check_trajectory(submission: Submission) -> None:
    case, answer = submission.case, submission.given_answer
    if answer.trajectory is None:
        raise TrialError.plain(
            "the subject reported no trajectory. A command needs `output: json`, and it or a "
            "function must give a `trajectory` list, even an empty one"
        )
    calls = [(call, *_texts(call.input)) for call in answer.trajectory]
    bans = [step(text) for text in case.forbidden_trajectory or ()]
    for forbidden in bans:
        for call, text, searched in calls:
            if _matches(forbidden, call, searched, is_ban=True):
                made = "tried" if call.denied else "called"
                rule = f"`{forbidden.text}` is forbidden"
                note = f"{rule}; it {made} {call.tool} {quote(text)}"
                raise Failure(note, searched, public=f"{rule}; it {made} that")
    answer.require_servers(_tools(bans))
    if case.expected_trajectory is None:
        return
    steps = [step(text) for text in case.expected_trajectory]
    fits = [
        [
            n
            for n, (call, _, searched) in enumerate(calls)
            if not call.denied and _matches(each, call, searched, is_ban=False)
        ]
        for each in steps
    ]
    if fault := _MATCHERS[case.match_mode](steps, fits, len(calls)):
        answer.require_servers(_tools(steps))
        unmet = next((each for each, found in zip(steps, fits, strict=True) if not found), None)
        if unmet and fault == f"`{unmet.text}` was never called":
            fault = _near_miss(unmet, answer.trajectory) or fault
        observed = some([_describe(call, text) for call, text, _ in calls], 8) or "no calls"
        quoted = "\n".join(searched for *_, searched in calls)
        raise Failure(f"{fault}; observed {observed}", quoted, public=fault)


def _matches(each: Step, call: ToolCall, searched: str, *, is_ban: bool) -> bool:
    if each.mapping:
        return mappings.fits(each, each.mapping, call, is_ban=is_ban)
    return each.matches(call.tool, searched)


def _near_miss(each: Step, calls: list[ToolCall]) -> str | None:
    """Why a step is not met, where only the end of a call stands in the way."""
    if not (wanted := each.mapping) or wanted.succeeded is None:
        return None

    def is_met(succeeded: bool | None) -> bool:
        other = replace(wanted, succeeded=succeeded)
        return any(mappings.fits(each, other, c, is_ban=False) for c in calls if not c.denied)

    if is_met(not wanted.succeeded):
        return f"`{each.text}` was called, but it {'failed' if wanted.succeeded else 'succeeded'}"
    if is_met(None):
        hint = ", as when a pipe or a later command hides its exit code" * bool(wanted.runs)
        return f"`{each.text}` was called, but nothing shows how it ended{hint}"
    return None


def _texts(given: object) -> tuple[str, str]:
    """The values in a call's input; and with them, for steps, each name and `name=value`."""
    values: list[str] = []
    named: list[str] = []
    pending = [("", "", mappings.arguments_of(given))]
    while pending:
        parent, name, item = pending.pop()
        if isinstance(item, dict):
            named += map(str, item)
            pending += [(name, str(key), held) for key, held in reversed(item.items())]
        elif isinstance(item, list):
            pending += [(parent, name, held) for held in reversed(item)]
        else:
            if item is not None:
                values.append(str(item))
            if name:
                path = f"{parent[-_LONGEST_NAME:]}.{name[-_LONGEST_NAME:]}".removeprefix(".")
                named.append(f"{path}={'null' if item is None else item}")
    text = " ".join(values)
    # No phrase of a step can reach across a NUL.
    return text, "\n\0\n".join([text, *named])


def _tools(steps: list[Step]) -> list[str]:
    return [tool for each in steps for tool in sorted(each.tools)]


def _exact(steps: list[Step], fits: list[list[int]], calls: int) -> str | None:
    for number, each in enumerate(steps):
        if number not in fits[number]:
            return f"call {number + 1} should be `{each.text}`"
    return f"expected only {len(steps)} of the {calls} calls" if calls > len(steps) else None


def _in_order(steps: list[Step], fits: list[list[int]], _: int) -> str | None:
    position = -1
    for number, each in enumerate(steps):
        if not fits[number]:
            return f"`{each.text}` was never called"
        position = next((call for call in fits[number] if call > position), -1)
        if position < 0:
            return f"`{each.text}` is out of order: it must follow `{steps[number - 1].text}`"
    return None


def _any_order(steps: list[Step], fits: list[list[int]], _: int) -> str | None:
    """A bipartite matching: an early, loose step gives up a call that a later one needs."""
    step_of: dict[int, int] = {}
    call_of: dict[int, int] = {}
    for number, each in enumerate(steps):
        wanted_by: dict[int, int] = {}
        frontier, free = [number], None
        while frontier and free is None:
            claimant = frontier.pop()
            for call in fits[claimant]:
                if call not in wanted_by:
                    wanted_by[call] = claimant
                    if call not in step_of:
                        free = call
                        break
                    frontier.append(step_of[call])
        if free is None:
            how = "has no call of its own" if fits[number] else "was never called"
            return f"`{each.text}` {how}"
        while free is not None:
            claimant = step_of[free] = wanted_by[free]
            call_of[claimant], free = free, call_of.get(claimant)
    return None


def _describe(call: ToolCall, text: str) -> str:
    return f"{call.tool} {excerpt(text, 30)}".strip() + f" ({call.mishap})" * bool(call.mishap)


_MATCHERS = {"exact": _exact, "in_order": _in_order, "any_order": _any_order}
