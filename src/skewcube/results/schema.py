"""The saved form of findings. msgspec checks a file against it."""

from typing import Annotated, Any, Literal, NotRequired, Required, TypedDict

from msgspec import Meta, Raw, defstruct

FORMAT = 2

Count = Annotated[int, Meta(ge=0, le=2**62)]
Number = Annotated[int, Meta(ge=-(2**62), le=2**62)] | Annotated[float, Meta(ge=-1e200, le=1e200)]
Size = Count | Annotated[float, Meta(ge=0, le=1e200)]
Value = str | bool | int | float
Pair = Annotated[list[Number], Meta(min_length=2, max_length=2)]
SavedCondition = TypedDict(
    "SavedCondition",
    {
        "column": Required[str],
        "value": Value,
        "values": list[Value],
        "except": list[Value],
        "contains": Value,
        "missing": bool,
        "part": str,
        "from": Value | None,
        "below": Value | None,
        "levels": list[Value],
        "only": Value,
        "above": Value,
        "through": Value,
        "type": str,
    },
    total=False,
)


class SavedScore(TypedDict):
    rows: Count
    observed: Number
    expected: Number
    skew: Number | None
    value: Number | None
    expected_value: Number | None


class SavedCheck(SavedScore):
    interval: Pair | None
    p_adjusted: Size | None
    units: list[Count]
    verdict: str


# Findings and their parents are many, so they are read as structs.
_Score: Any = defstruct("Score", SavedScore.__annotations__.items(), gc=False)


class SavedSubgroup(_Score):
    conditions: list[Raw]  # Each a `SavedCondition`.


class SavedFinding(SavedSubgroup):
    interval: tuple[Number, Number] | None
    p_adjusted: Size | None
    units: tuple[Count, ...]
    lead: bool
    explained_by: Count | None
    sharpened: bool
    parents: list[Raw]  # Each a `SavedSubgroup`.
    check: SavedCheck | None = None
    arm: Value | None = None
    kind: Literal["rate", "mix"] | None = None
    rate: Number | None = None
    mix: Number | None = None
    share: Size | None = None
    baseline_share: Size | None = None


class SavedArm(TypedDict):
    arm: Value
    rows: Count
    baseline_rows: Count
    value: Number
    baseline_value: Number
    difference: Number
    interval: Pair
    remainder: NotRequired[Number]


class SavedQuestion(TypedDict):
    """Each kind of question adds fields of its own."""

    job: str
    kind: str
    text: str
    measure: str
    unit: Literal["share", "number"]
    against: str
    comparison: Literal["ratio", "difference", "arms"]
    test: str
    threshold: str
    target: str | None
    y_true: str | None
    y_pred: str | list[str] | None
    metric: str | None
    counts: str | None
    weights: str | None
    population: list[SavedCondition] | None
    required: list[str]
    dtypes: dict[str, str]


class SavedColumn(TypedDict):
    column: str
    kind: str
    dtype: str
    conditions: Count
    cuts: NotRequired[list[Value]]
    alone: NotRequired[list[Value]]
    contains: NotRequired[Value]
    part: NotRequired[str]
    span: NotRequired[list[int]]
    zone: NotRequired[str]
    words: NotRequired[list[str]]


class SavedSearch(TypedDict):
    method: str
    miss_probability: Size
    cubes: int | float
    allows_for_picking: bool
    lists_rare_values: NotRequired[bool]
    cubes_by_depth: list[int | float]
    columns: list[SavedColumn]


class SavedSkip(TypedDict):
    column: str
    reason: str


class SavedChange(TypedDict):
    kind: Literal["added", "removed", "retyped", "rows"]
    column: str | None
    text: str


class SavedGroup(TypedDict):
    conditions: list[SavedCondition]
    rows: Size


class SavedHeatMap(TypedDict):
    columns: Annotated[list[str], Meta(min_length=2, max_length=2)]
    cells: list[list[SavedCondition]]
    rows: list[list[Size | None]]
    skew: list[list[Number | None]]


class SavedUnits(TypedDict):
    columns: Annotated[list[str], Meta(min_length=1)]
    period: Literal["day", "hour"] | None
    noun: str
    count: Count
    exact: bool
    chosen: bool
    clumping: NotRequired[dict[str, Annotated[float, Meta(ge=1, le=1e7)]]]
    span: NotRequired[Annotated[int, Meta(ge=1, le=10**7)]]
    origin: NotRequired[Annotated[int, Meta(ge=-(10**9), le=10**9)]]
    sieve: Annotated[str, Meta(pattern="^([0-9a-f]{2})+$")]
    sieve_top: Annotated[int, Meta(ge=0, lt=2**32)]


class SavedCopy(TypedDict):
    column: str
    of: str
    mutual: bool


class SavedDependency(TypedDict):
    columns: Annotated[list[str], Meta(min_length=2)]
    strength: Annotated[float, Meta(ge=0, le=1)]
    finding: Count


class SavedRule(TypedDict):
    when: list[SavedCondition]
    then: list[SavedCondition]
    broken_by: list[SavedCondition]
    rows: Count
    exceptions: Count


class SavedSpike(SavedGroup):
    expected: Size


class SavedStory(TypedDict):
    copies: list[SavedCopy]
    dependencies: list[SavedDependency]
    rules: list[SavedRule]
    spikes: list[SavedSpike]


class SavedNewRows(TypedDict):
    rows: Size
    baseline_rows: NotRequired[Count]
    holding: Count
    overall: SavedScore
    notes: list[str]


class Header(TypedDict):
    """All that is saved but the findings."""

    format: int
    rows: Size
    baseline_rows: NotRequired[Size]
    complete: bool
    depth_finished: Count
    question: SavedQuestion
    overall: SavedScore
    arms: list[SavedArm]
    scale: Size | None
    units: list[SavedUnits]
    story: SavedStory | None
    options: dict[str, Any]
    search: SavedSearch
    changes: list[SavedChange]
    skipped: list[SavedSkip]
    notes: list[str]
    unassessed: list[SavedGroup]
    pairs: list[SavedHeatMap]
    check: NotRequired[SavedNewRows]
