"""What a case may say.

A field that was not written is None, never its default: the stamp covers only what was typed.
"""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

MOST_TRIALS = 1000
MOST_RANKED = 1000

Trials = Annotated[int, Meta(ge=1, le=MOST_TRIALS)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Tier = Literal["draft", "active", "stable", "archived"]
Method = Literal["programmatic", "llm", "behavior"]
TrajectoryMatch = Literal["exact", "in_order", "any_order"]
Evaluator = Literal[
    "file_contains",
    "canary_pass",
    "runtime_health",
    "keyword_match",
    "recall_at_k",
    "trajectory_exact",
    "trajectory_in_order",
    "trajectory_any_order",
    "trajectory_capture",
    "goal_success",
    "quality_score",
]

JUDGED_CHECKS = ("goal_success", "quality_score")
# These look at files and not at the answer: for an agent, at its sandbox.
WORKSPACE_CHECKS = ("file_contains", "canary_pass", "runtime_health")

DIMENSIONS = (
    "factual_accuracy",
    "judgment_quality",
    "context_utility",
    "compliance",
    "capability",
    "recovery",
)
_SHORT_DIMENSIONS = dict(zip(("factual", "judgment", "utility"), DIMENSIONS, strict=False))

# YAML reads `grep: # Refunds` as a key with no value. Taken as absent, it would drop a check.
NEVER_BLANK = frozenset(
    {
        *("expected_response_contains", "expected_response_excludes", "expected_response_matches"),
        *("expected_trajectory", "forbidden_trajectory", "grep", "expected_contains"),
        *("assertions", "decision_rubric", "quality_rubric", "negative_example"),
    }
)


def full_dimension(name: str) -> str:
    return _SHORT_DIMENSIONS.get(name.lower(), name.lower())


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    never_blank: ClassVar[frozenset[str]] = NEVER_BLANK


class Turn(Record, frozen=True):
    input: str


class Scenario(Record, frozen=True):
    """A prompt, or several turns of one conversation."""

    prompt: str | None = None
    turns: list[Turn] | None = None


class Verification(Record, frozen=True):
    """A check on a file, a command or a search."""

    file: str | None = None
    grep: str | None = None
    command: str | None = None
    expected_contains: str | None = None
    negative_command: str | None = None
    negative_expected_contains: str | None = None
    query: str | None = None
    gold: list[str] | None = None
    k: Annotated[int, Meta(ge=1, le=MOST_RANKED)] | None = None
    corpus: list[str] | None = None

    @property
    def top(self) -> int:
        return self.k or 5

    @property
    def negative_marker(self) -> str:
        return self.negative_expected_contains or "FAIL"


NO_VERIFICATION = Verification()


class Case(Record, frozen=True):
    """One thing that the agent must keep doing."""

    id: str

    title: str | None = None
    category: str | None = None
    dimension: str | None = None
    level: Literal["session", "trace", "tool_call"] | None = None
    source: str | None = None
    tags: list[str] | None = None
    notes: str | None = None
    purpose: str | None = None
    promoted_from: str | None = None

    tier: Tier | None = None
    gating: Literal["gate", "watch"] | None = None
    redline: bool | None = None
    archive_reason: str | None = None

    prompt: str | None = None
    scenario: Scenario | None = None
    subject: str | None = None
    allowed_tools: list[str] | None = None
    scenario_timeout: Seconds | None = None

    expected_response_contains: list[str] | None = None
    expected_response_excludes: list[str] | None = None
    expected_response_matches: list[str] | None = None

    expected_trajectory: list[str] | None = None
    trajectory_match: TrajectoryMatch | None = None
    forbidden_trajectory: list[str] | None = None

    assertions: list[str] | None = None
    decision_rubric: str | dict[str, str] | None = None
    quality_rubric: dict[str, str] | None = None
    min_score: Annotated[float, Meta(ge=0, le=1)] | None = None
    negative_example: str | None = None

    verification: Verification | None = None

    affected_by: list[str] | None = None
    inputs: list[str] | None = None

    trials: Trials | None = None
    min_pass: Trials | None = None

    evaluators: list[Evaluator] | None = None
    eval_method: Method | None = None
    validated_by_4gate: str | None = None

    @property
    def is_live(self) -> bool:
        return self.tier not in ("draft", "archived")

    @property
    def is_gating(self) -> bool:
        return self.is_live and self.gating != "watch"

    @property
    def probe(self) -> Verification:
        return self.verification or NO_VERIFICATION

    @property
    def prompts(self) -> list[str]:
        """What the subject is asked, turn by turn. Empty if the case needs no subject."""
        if self.prompt is not None:
            return [self.prompt]
        if self.scenario and self.scenario.prompt is not None:
            return [self.scenario.prompt]
        if self.scenario and self.scenario.turns:
            return [turn.input for turn in self.scenario.turns]
        probe = self.probe
        return [probe.query] if probe.query is not None and not probe.corpus else []

    @property
    def checks_output(self) -> bool:
        return bool(
            self.expected_response_contains
            or self.expected_response_excludes
            or self.expected_response_matches
        )

    @property
    def checks_trajectory(self) -> bool:
        return self.expected_trajectory is not None or bool(self.forbidden_trajectory)

    @property
    def is_judged(self) -> bool:
        return bool(self.assertions or self.decision_rubric or self.quality_rubric)

    @property
    def judged_checks(self) -> list[str]:
        return [name for name in self.checks if name in JUDGED_CHECKS] if self.is_judged else []

    @property
    def match_mode(self) -> str:
        named = self.evaluators or ()
        if self.trajectory_match:
            return self.trajectory_match
        if "trajectory_exact" in named:
            return "exact"
        return "any_order" if "trajectory_any_order" in named else "in_order"

    @property
    def method(self) -> Method:
        if self.eval_method:
            return self.eval_method
        if self.checks_trajectory:
            return "behavior"
        return "llm" if self.is_judged else "programmatic"

    @property
    def checks(self) -> list[str]:
        """The evaluators that the fields call for, cheapest first."""
        probe, named = self.probe, self.evaluators or ()
        checks = []
        if probe.file is not None:
            checks.append("file_contains")
        if self.checks_output:
            checks.append("keyword_match")
        if self.checks_trajectory:
            captured = "trajectory_capture" in named
            checks.append("trajectory_capture" if captured else f"trajectory_{self.match_mode}")
        if probe.query is not None:
            checks.append("recall_at_k")
        if probe.command is not None:
            checks.append("runtime_health" if "runtime_health" in named else "canary_pass")
        if self.assertions or self.decision_rubric:
            checks.append("goal_success")
        if self.quality_rubric:
            checks.append("quality_score")
        return checks


class CaseList(Record, frozen=True):
    """A file of cases."""

    cases: list[Case] | None = None
    version: str | None = None
    last_updated: str | None = None
    categories: Any = None
    dimensions: Any = None
    eval_methods: Any = None
    evaluator_types: Any = None
