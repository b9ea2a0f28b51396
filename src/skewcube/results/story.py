"""The story of a table with no target, as it is saved."""

from typing import Any

from skewcube.columns.layout import Layout
from skewcube.columns.plan import pool
from skewcube.columns.spikes import spikes_of
from skewcube.engine.prepare import Surveyed
from skewcube.results.schema import SavedStory
from skewcube.search.leads import Ranking
from skewcube.search.story import Story

_MOST_SPIKES = 5


def saved_story(story: Story, ranking: Ranking, surveyed: Surveyed, layout: Layout) -> SavedStory:
    def name(place: int) -> str:
        field = layout.columns[place].field
        return field.label if field.is_derived else field.name

    places = {own: at for at, own in enumerate(ranking.order[: ranking.leads].tolist())}
    totals = surveyed.totals[0]
    spikes = [
        spike
        for at, field in enumerate(surveyed.fields)
        for spike in spikes_of(field, pool(surveyed.summaries(at)), totals.weight / totals.rows)
    ]
    saved: Any = {
        "copies": [
            {"column": name(copy), "of": name(source), "mutual": mutual}
            for copy, source, mutual in story.copies
        ],
        "dependencies": [
            {"columns": list(map(name, columns)), "strength": strength, "finding": places[lead]}
            for columns, strength, lead in story.dependencies
        ],
        "rules": story.rules,
        "spikes": [own for _, own in sorted(spikes, key=lambda own: -own[0])[:_MOST_SPIKES]],
    }
    return saved
