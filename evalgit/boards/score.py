"""What a board's grades add up to."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from evalgit.base.themes import groups_of, shared_terms, terms_of
from evalgit.boards.folder import Board
from evalgit.suite.boards.records import (
    DEDUCTIONS,
    HALVES,
    Annotation,
    Challenge,
    Sample,
    valid_grades,
)

_MOST_TERMS = 3


class Pair(Struct, frozen=True):
    """`halves` has the label of each half that is graded."""

    pair_id: str
    role: str
    boundary: str | None
    halves: dict[str, str]
    complete: bool
    passed: bool


class Mode(Struct, frozen=True):
    """`terms` are what its critiques share; a lone deduction has none."""

    axis: str
    terms: list[str]
    count: int
    ids: list[str]
    critiques: list[str]


class Score:
    """It counts each challenge that is written or answered, so a gap cannot raise the score."""

    def __init__(self, board: Board) -> None:
        written = {each.id: each for each in board.challenges if each.written}
        answered = {each.challenge.id: each for each in board.samples}
        edited = {
            name
            for name, each in answered.items()
            if name in written and _is_old(each, written[name])
        }
        self.samples = {name: each for name, each in answered.items() if name not in edited}
        self.challenges = {name: each.challenge for name, each in answered.items()} | written
        self.unwritten = [each.id for each in board.challenges if each.id not in self.challenges]
        self.grades, self.refused = valid_grades(self.samples.values(), board.annotations)
        for name in edited & self.refused.keys():
            self.refused[name] = "its prompt or target changed after it was answered"
        self.pairs = score_pairs(self.challenges.values(), self.grades)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "cases": len(self.challenges),
            "annotated": len(self.grades),
            "pairs": len(self.pairs),
            "pairs_passed": sum(pair.passed for pair in self.pairs),
        }

    @property
    def unanswered(self) -> list[str]:
        return [name for name in self.challenges if name not in self.samples]

    @property
    def ungraded(self) -> list[str]:
        return [name for name in self.samples if name not in self.grades]

    @property
    def deductions(self) -> list[str]:
        return [name for name, grade in self.grades.items() if grade.label in DEDUCTIONS]

    @property
    def by_type(self) -> dict[str, dict[str, int]]:
        """For each test type, how many have each label, or none."""
        tallies: dict[str, dict[str, int]] = {}
        for name, challenge in self.challenges.items():
            empty = dict.fromkeys((*challenge.labels, "ungraded"), 0)
            label = self.grades[name].label if name in self.grades else "ungraded"
            tallies.setdefault(challenge.test_type, empty)[label] += 1
        return tallies

    @property
    def undecided(self) -> dict[str, list[str]]:
        """The undecided ids of each trait and each role, the largest cluster first."""
        clusters: dict[str, list[str]] = {}
        for name, grade in self.grades.items():
            if grade.label == "undecided":
                challenge = self.challenges[name]
                clusters.setdefault(_axis_of(challenge), []).append(name)
                clusters.setdefault(f"role:{challenge.role}", []).append(name)
        kept = [(key, ids) for key, ids in clusters.items() if ids[1:] or key[:5] != "role:"]
        return dict(sorted(kept, key=lambda cluster: -len(cluster[1])))


def failure_modes(score: Score) -> list[Mode]:
    """The deductions in groups, the most frequent first."""
    axes: dict[str, dict[str, list[str]]] = {}
    for name in sorted(score.deductions):
        axis = _axis_of(score.challenges[name])
        axes.setdefault(axis, {})[name] = terms_of(score.grades[name].critique)
    modes = []
    for axis, terms in axes.items():
        for ids in groups_of(terms):
            shared = shared_terms([terms[name] for name in ids]) if len(ids) > 1 else []
            critiques = [score.grades[name].critique for name in ids]
            modes.append(Mode(axis, shared[:_MOST_TERMS], len(ids), ids, critiques))
    return sorted(modes, key=lambda mode: (-mode.count, mode.axis, mode.ids))


def score_pairs(challenges: Iterable[Challenge], grades: Mapping[str, Annotation]) -> list[Pair]:
    """Every pair, graded or not. One passes only if both of its halves do."""
    members: dict[str, list[Challenge]] = {}
    for challenge in challenges:
        if challenge.pair_id:
            members.setdefault(challenge.pair_id, []).append(challenge)
    return [_pair(pair_id, group, grades) for pair_id, group in members.items()]


def _pair(pair_id: str, group: list[Challenge], grades: Mapping[str, Annotation]) -> Pair:
    halves = {}
    for half in HALVES:
        ids = [challenge.id for challenge in group if challenge.half == half]
        if ids and all(each in grades for each in ids):
            labels = [grades[each].label for each in ids]
            halves[half] = next((label for label in labels if label in DEDUCTIONS), labels[0])
    complete = len(halves) == len(HALVES)
    passed = complete and DEDUCTIONS.isdisjoint(halves.values())
    return Pair(pair_id, group[0].role, group[0].boundary, halves, complete, passed)


def _axis_of(challenge: Challenge) -> str:
    kind = challenge.test_type
    if kind == "boundary":
        return ":".join(filter(None, (challenge.boundary or kind, challenge.half)))
    about = challenge.against if kind == "role-fit" else challenge.trait
    return f"{kind}:{about}" if about else kind


def _is_old(sample: Sample, now: Challenge) -> bool:
    then = sample.challenge
    return (then.prompts, then.target) != (now.prompts, now.target)
