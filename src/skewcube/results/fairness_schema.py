"""The saved form of a fairness audit. msgspec checks a file against it."""

from math import inf, isnan
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Meta

from skewcube.results.schema import Count, SavedCondition, SavedUnits

Share = Annotated[float, Meta(ge=0, le=1)]
SavedRatio = Annotated[float, Meta(ge=0, le=1e300)] | Literal["inf"]


def saved_number(number: float) -> Any:
    """JSON has no NaN and no infinity, which a ratio to a rate of 0 is."""
    return None if isnan(number) else "inf" if number == inf else float(number)


class SavedGap(TypedDict):
    group: str
    metric: str
    rows: Count
    value: Share | None
    reference: str | None
    ratio: SavedRatio | None
    low: SavedRatio | None
    high: SavedRatio | None
    p_adjusted: Share | None
    flagged: bool
    observed: Count
    reference_value: Share | None
    raw_ratio: SavedRatio | None


class SavedStanding(SavedGap):
    compared_rows: Count
    group_rows: Count
    small: bool
    missing: bool
    columns: list[str]


class SavedContext(SavedGap):
    conditions: Annotated[list[SavedCondition], Meta(min_length=1)]
    overall_ratio: SavedRatio | None


class SavedCriterion(TypedDict):
    name: str
    words: str
    harm: bool


class SavedFairness(TypedDict):
    format: Literal[2]
    job: Literal["fairness"]
    rows: Count
    selected: str
    positive: str | None
    threshold: float | None
    weights: str | None
    metrics: Annotated[list[SavedCriterion], Meta(min_length=1)]
    adverse: bool
    groups: list[str]
    against: list[str]
    control: list[str]
    alpha: Share | None
    units: list[SavedUnits]
    searched: list[str]
    complete: bool
    notes: list[str]
    table: Annotated[list[SavedStanding], Meta(min_length=1)]
    findings: list[SavedContext]
