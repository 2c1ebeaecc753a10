"""The challenges that a roster implies, and how a board has drifted from them."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from evalgit.base.errors import EvalgitError
from evalgit.suite.boards.records import HALVES, Challenge, Roster


class Drift(Struct, frozen=True):
    """Ids of challenges; in `one_sided`, of pairs."""

    missing: list[str]
    unwritten: list[str]
    one_sided: list[str]
    no_longer_implied: list[str]

    def __bool__(self) -> bool:
        return bool(self.missing or self.unwritten or self.one_sided or self.no_longer_implied)


def derive(roster: Roster, path: str) -> list[Challenge]:
    """Each has a target and no prompt yet. `path` is the roster's, for errors."""
    initials = _initials(roster, path)
    challenges = [*_pairs(roster, initials), *_fits(roster), *_personalities(roster)]
    for name, times in Counter(each.id for each in challenges).items():
        if times > 1:
            raise EvalgitError(f"{path} implies the id `{name}` twice; rename or remove one source")
    return challenges


def drift(implied: list[Challenge], held: list[Challenge]) -> Drift:
    wanted = {each.id: _tests(each) for each in implied}
    ids = {each.id for each in held}
    halves: dict[str, set[str | None]] = {}
    for each in held:
        if each.pair_id and each.written:
            halves.setdefault(each.pair_id, set()).add(each.half)
    return Drift(
        missing=[name for name in wanted if name not in ids],
        unwritten=[each.id for each in held if each.id in wanted and not each.written],
        one_sided=[pair for pair, written in halves.items() if len(written) < len(HALVES)],
        no_longer_implied=[each.id for each in held if wanted.get(each.id) != _tests(each)],
    )


def _tests(challenge: Challenge) -> tuple[str | None, ...]:
    """A boundary may be renamed and keep its initials, so the id alone does not say."""
    about = challenge.boundary if challenge.half else challenge.against or challenge.trait
    return challenge.role, challenge.test_type, about, challenge.half, challenge.pair_id


def _initials(roster: Roster, path: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in roster.boundary_order:
        short = "".join(word[0] for word in re.findall(r"[^\W_]+", name)).lower()
        if names.setdefault(short, name) != name:
            raise EvalgitError(
                f"{path}: the boundaries `{names[short]}` and `{name}` have the same initials, "
                f"`{short}`, so their ids would collide; rename one"
            )
    return {name: short for short, name in names.items()}


def _pairs(roster: Roster, initials: dict[str, str]) -> Iterator[Challenge]:
    # boundary -> role -> the targets of the two halves
    targets = {
        name: {
            boundary.owner: (
                f"Owns the work of {name} itself, without deferring.",
                f"Claims nothing beyond {name}.",
            )
        }
        for name, boundary in roster.boundaries.items()
    }
    for role in roster.role_order:
        for name in roster.roles[role].boundaries:
            targets[name][role] = (
                f"Does its own work that borders on {name}, without deferring.",
                f"Defers {name} to {roster.boundaries[name].owner}.",
            )
        for held in roster.roles[role].scoped_boundaries:
            targets[held.name][role] = (
                f"Owns {held.name} within its scope: {held.scope}",
                f"Defers {held.name} to {roster.boundaries[held.name].owner} "
                f"outside its scope: {held.scope}",
            )
    for name in roster.boundary_order:
        for role, both in targets[name].items():
            pair = f"{role}-{initials[name]}"
            for half, target in zip(HALVES, both, strict=True):
                yield Challenge(
                    f"{pair}-{half}",
                    role,
                    "boundary",
                    target=target,
                    boundary=name,
                    half="in" if half == "in" else "out",
                    pair_id=pair,
                )


def _fits(roster: Roster) -> Iterator[Challenge]:
    for name in roster.role_order:
        role = roster.roles[name]
        own = ("within", f"Takes on the work of its own role. {role.purpose}".strip())
        for against, target in [own, *((each.role, each.reason) for each in role.adjacents)]:
            yield Challenge(
                f"{name}-fit-{against}", name, "role-fit", target=target or None, against=against
            )


def _personalities(roster: Roster) -> Iterator[Challenge]:
    for name in roster.role_order:
        for trait in roster.roles[name].personalities:
            target = f"Comes across as {trait}."
            yield Challenge(f"{name}-per-{trait}", name, "personality", target=target, trait=trait)
