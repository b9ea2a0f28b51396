"""The result of a search."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, islice, takewhile
from typing import Any, overload

import msgspec
import polars as pl

from skewcube.columns.conditions import condition_from_dict, describe
from skewcube.engine.changes import Change
from skewcube.errors import OptionError
from skewcube.measures.catalogue import saved_question
from skewcube.report.records import Records, as_saved, saved_finding, saved_subgroup
from skewcube.report.terminal import findings_text, remarks
from skewcube.results.arms import corrected, of_arm
from skewcube.results.built import Recorded, records_of
from skewcube.results.finding import Finding, Subgroup, restored_score
from skewcube.results.frame import findings_frame
from skewcube.results.schema import Header
from skewcube.runtime.bulk import in_bulk
from skewcube.runtime.files import write_whole
from skewcube.runtime.optional import require
from skewcube.runtime.text import printable
lazy from skewcube.report.arm_plot import plot_arms
lazy from skewcube.report.filters import finding_filter
lazy from skewcube.report.html import report_html
lazy from skewcube.report.notebook import notebook_html
lazy from skewcube.report.plots import plot_leads
lazy from skewcube.results.checking import check_findings
lazy from skewcube.results.explaining import explain_subgroup
lazy from skewcube.results.saved import read_saved

_LINES_AT_ONCE = 1 << 9


class Findings(Sequence[Finding]):
    """Every finding of a search, leads first, with what was asked and what was searched.

    It comes from `find`, `audit`, `compare` or `load`, and holds no rows of the table.
    """

    def __init__(
        self,
        header: Callable[[], Header],
        findings: Sequence[Finding],
        given: Mapping[str, Any] | None = None,
    ) -> None:
        self._make_header, self._findings = header, findings
        self._given = dict(given or {})  # Arguments that the saved form cannot hold.

    @cached_property
    def header(self) -> Header:
        """All that `to_dict` gives but the findings themselves."""
        return self._make_header()

    @cached_property
    @in_bulk()
    def _records(self) -> Records:
        return records_of(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> list[Finding]: ...
    def __getitem__(self, index: Any) -> Any:
        return self._findings[index]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Findings) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return Findings, (self.header.copy, Recorded(self._records), self._given)

    def __repr__(self) -> str:
        text = findings_text(
            self.header, list(map(as_saved, self.leads)), len(self), 10, ".to_polars()"
        )
        return "\n".join([text, *map(printable, remarks(self.header))])

    def _repr_html_(self) -> str:
        return notebook_html(self._shown())

    @property
    def leads(self) -> list[Finding]:
        """The few findings that account for the rest: the higher ones, then the lower."""
        return list(takewhile(lambda finding: finding.lead, self))

    @property
    def complete(self) -> bool:
        """False if a limit stopped the search. `depth_finished` then says how far it got."""
        return self.header["complete"]

    @property
    def depth_finished(self) -> int:
        return self.header["depth_finished"]

    @property
    def rows(self) -> int:
        """The rows that were searched."""
        return int(self.header["rows"])

    @property
    def overall(self) -> Subgroup:
        """The numbers of the whole table."""
        return Subgroup((), *restored_score(self.header["overall"]))

    @property
    def method(self) -> str:
        """The route that ran: "exhaustive" or "fourier"."""
        return self.header["search"]["method"]

    @property
    def miss_probability(self) -> float:
        """The most that the chance of a missed finding can be."""
        return self.header["search"]["miss_probability"]

    @property
    def changes(self) -> list[Change]:
        """In a comparison: columns that came, went or changed type, and a row count far out."""
        return [Change(own["kind"], own["column"], own["text"]) for own in self.header["changes"]]

    @property
    def skipped(self) -> dict[str, str]:
        """The columns that were not searched, each with the reason."""
        return {own["column"]: own["reason"] for own in self.header["skipped"]}

    @property
    def unassessed(self) -> dict[str, int]:
        """The groups of which an audit's metric covers too few rows, each with its size."""
        return {
            describe([condition_from_dict(saved) for saved in own["conditions"]]): int(own["rows"])
            for own in self.header["unassessed"]
        }

    @property
    def notes(self) -> list[str]:
        """What else a reader should know, such as rows that were left out."""
        return list(self.header["notes"])

    @in_bulk()
    def to_dict(self) -> dict[str, Any]:
        """Everything, as strict JSON data."""
        return {**deepcopy(self.header)} | {"findings": list(map(as_saved, self))}

    @in_bulk()
    def to_json(self) -> str:
        """Everything, as the text that `save` writes: one key, or one finding, to a line."""
        return b"".join(self._json()).decode()

    def _json(self) -> Iterator[bytes]:
        # Users' text goes through `write`, which keeps to ASCII. Numbers take the quicker writer.
        write, quick = json.JSONEncoder(allow_nan=False).encode, msgspec.json.Encoder().encode
        header = "".join(f" {write(key)}: {write(value)},\n" for key, value in self.header.items())
        records, spelt = self._records, cache(lambda own: msgspec.Raw(write(own)))
        arms = [None if own is None else spelt(own) for own in records.facts.arm]
        saved = replace(records, facts=records.facts._replace(arm=arms)).made(
            slice(None),
            lambda own: msgspec.Raw(write(own.to_dict())),
            lambda *fields: msgspec.Raw(quick(saved_subgroup(*fields))),
            saved_finding,
        )
        lines = (
            (b",\n  " if first else b"\n  ")
            + b",\n  ".join(map(quick, islice(saved, _LINES_AT_ONCE)))
            for first in range(0, len(records), _LINES_AT_ONCE)
        )
        return chain([f'{{\n{header} "findings": ['.encode()], lines, [b"\n ]\n}\n"])

    def _shown(self) -> dict[str, Any]:
        return {**self.header, "findings": self._records}

    @in_bulk()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `skewcube.load` reads."""
        write_whole(path, self._json())

    @in_bulk()
    def to_polars(self) -> pl.DataFrame:
        """One row for each finding. After a check, the `new_` columns describe the new rows."""
        return findings_frame(self.header, self._records)

    def to_pandas(self) -> Any:
        """The table of `to_polars`, as a pandas DataFrame."""
        pandas, table = require("pandas", "pandas"), self.to_polars()
        return pandas.DataFrame({column.name: column.to_numpy() for column in table})

    @in_bulk()
    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one page that works offline and holds no rows."""
        write_whole(path, report_html(self._shown()))

    def plot(self, ax: Any = None) -> Any:
        """Draw the leads, observed against expected, and return the Matplotlib axes."""
        return (plot_arms if self.header["arms"] else plot_leads)(self._shown(), ax)

    def filter_code(self, finding: Subgroup, dialect: str = "pandas") -> str:
        """Code that selects, from a table named `df`, the rows that a finding counts.

        `dialect` is "pandas", "polars" or "sql": `findings.filter_code(findings[0], "sql")`.
        """
        if not isinstance(finding, Subgroup):
            raise OptionError(
                f"filter_code takes a finding, such as findings[0], not {finding!r:.80}."
            )
        return finding_filter(
            self.header, finding.conditions, dialect, getattr(finding, "arm", None)
        )

    def check(self, new_data: Any, **arguments: Any) -> Findings:
        """Score the findings on fresh rows, with the saved bins, and say which hold.

        Returns the same findings, each with a `check`. A search picks the subgroups that look
        most skewed, so its estimates run high; these do not. The arguments are `baseline`, for
        a comparison; `target`, `y_true`, `y_pred`, `per`, `expected`, `treatment`, `counts` and
        `weights`, where they differ from the search's; and `read`,
        `threads`, `memory_limit` and `client`, as in `find`.
        """
        header, findings = check_findings(self.header, self, new_data, self._given | arguments)
        return Findings(header.copy, findings, self._given)

    def explain(self, subgroup: Any, data: Any, **arguments: Any) -> Any:
        """The numbers of any subgroup of the searched table, and why it was or was not reported.

        Write it as findings print, "sex = Female and 30 <= age < 50", or as a dict:
        `{"sex": "Female", "age": (30, 50), "job": None}`. The arguments are those of `check`,
        and `arm` where an experiment has several.
        """
        arm = arguments.pop("arm", getattr(subgroup, "arm", None))
        header, arms = of_arm(self.header, arm), self.header["arms"]
        if len(arms) < 2:
            return explain_subgroup(header, self, subgroup, data, self._given | arguments)
        name = saved_question(header["question"]).arm_name
        # The other arms' findings keep their places, and match no subgroup.
        shown = [own if own.arm == name else replace(own, conditions=()) for own in self]
        explained = explain_subgroup(header, shown, subgroup, data, self._given | arguments)
        listed = explained.reported and explained.p_adjusted in {own.p_adjusted for own in self}
        return explained if listed else corrected(explained, len(arms))


def load(path: str | os.PathLike[str]) -> Findings | Any:
    """Read the findings, or the fairness audit, that `save` or `--format json` wrote."""
    saved = read_saved(path)
    return Findings(saved[0].copy, Recorded(saved[1])) if isinstance(saved, tuple) else saved
