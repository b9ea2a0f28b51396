"""Every kind of question, by the name under which it is saved."""

from collections.abc import Mapping
from typing import Any

from skewcube.measures import two_arms
from skewcube.measures.audits import Audit
from skewcube.measures.drift import Comparison
from skewcube.measures.forecasts import Forecast
from skewcube.measures.question import Question
from skewcube.measures.ratios import Ratio
from skewcube.measures.shares import Census
from skewcube.measures.targets import Target

KINDS: dict[str, type[Question]] = {
    own.kind: own
    for own in (
        *(Census, Target, Ratio, Forecast, Audit, Comparison),
        *(two_arms.TargetChange, two_arms.RatioChange, two_arms.Rivals),
        *(two_arms.TargetExperiment, two_arms.RatioExperiment, two_arms.AuditExperiment),
    )
}


def saved_question(saved: Mapping[str, Any]) -> Question:
    return KINDS[saved["kind"]].from_dict(saved)
