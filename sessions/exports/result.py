"""A candidate with all that the exports say about it."""

from dataclasses import dataclass
from functools import cached_property

from srtui.engine.candidate import Candidate
from srtui.engine.data.naming import split_unit
from srtui.engine.data.table import Column
from srtui.engine.prediction import Prediction, predict, used_inputs
from srtui.engine.problem import Problem
from srtui.engine.run.events import Snapshot
from srtui.engine.uncertainty import Uncertainty


@dataclass(frozen=True, eq=False)
class Result:
    snapshot: Snapshot
    candidate: Candidate

    @property
    def problem(self) -> Problem:
        return self.snapshot.problem

    @cached_property
    def inputs(self) -> list[Column]:
        return used_inputs(self.problem, self.candidate)

    @cached_property
    def units(self) -> dict[str, str | None]:
        """Of the constants, where they are known. Every export takes them from here."""
        return self.problem.dimensions.constant_units(
            self.candidate.skeleton, self.candidate.values
        )

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.problem, self.candidate)

    def described(self, column: Column) -> str:
        """Its label and, if the user derived it, its formula."""
        formula = dict(self.problem.aim.derived).get(column.name)
        return f"{label_of(column)} = {formula}" if formula else label_of(column)

    def on(self, rows: Problem) -> Prediction:
        """For the problem's own rows, or some of them."""
        return predict(self.candidate, self.uncertainty, rows.columns, rows.rows)


def label_of(column: Column) -> str:
    """Its name with its unit, which need not have come from the header."""
    return f"{split_unit(column.name)[0]} ({column.full_unit})" if column.unit else column.name
