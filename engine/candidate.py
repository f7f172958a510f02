"""A skeleton on its way to the fitter, and the candidate that comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Literal

from srtui.engine.formula.canonical import key_of
from srtui.engine.formula.printing import to_text
from srtui.engine.formula.tree import Node, Number, size, with_values
from srtui.engine.noise import Noise
from srtui.engine.pickling import fields_only
from srtui.engine.source_names import Source

type Verdict = Literal["accepted", "rejected"]
# The lowest and highest value of each constant that has them. Where they meet, it is fixed.
type Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Suggestion:
    """What Botfip says of a formula that it read from a picture."""

    confidence: float
    inputs: tuple[str, ...]  # that were pictured
    is_of_residual: bool = False  # the picture was of what the best fit left, and not the target


@dataclass(frozen=True, eq=False)
class Proposal:
    skeleton: Node  # canonical, unless it is the user's or comes with starts
    source: Source
    starts: Mapping[str, float] = field(default_factory=dict, kw_only=True)
    bounds: Bounds = field(default_factory=dict, kw_only=True)
    is_lead: bool = field(default=False, kw_only=True)  # the best that its source has yet found
    suggestion: Suggestion | None = field(default=None, kw_only=True)

    __getstate__ = fields_only

    @cached_property
    def form(self) -> str:
        """With its constants by name."""
        return to_text(self.skeleton)

    @cached_property
    def key(self) -> str:
        # The user's formula keeps its own names, so it is never taken for a source's.
        key = self.form if self.source == "user" else key_of(self.skeleton)
        return f"{key}; {self.bounds_text}" if self.bounds else key

    @property
    def fixed(self) -> dict[str, float]:
        return {name: low for name, (low, high) in self.bounds.items() if low == high}

    @property
    def bounds_text(self) -> str:
        """As the user would type them."""

        def text(name: str, low: float, high: float) -> str:
            lowest, highest = (
                to_text(Number(end)) if abs(end) < inf else "" for end in (low, high)
            )
            if low == high:
                return f"fix {name}={lowest}"
            return "<".join(filter(None, [lowest, name, highest]))

        return ", ".join(text(name, *self.bounds[name]) for name in sorted(self.bounds))


@dataclass(frozen=True, eq=False)
class Candidate(Proposal):
    values: Mapping[str, float]
    standard_errors: Mapping[str, float | None]
    error: float  # under the problem's loss
    rms: float  # of the ordinary residuals
    r2: float
    digits: int  # how many a constant needs to keep the fit
    exact: bool  # the error is no more than the data's rounding
    noise: Noise = field(default_factory=Noise)  # as the automatic loss found it
    outliers: int = 0
    strain: float = 0.0  # as in `Fit`
    held_out_error: float | None = None  # with the constants fitted on other rows

    @property
    def free_count(self) -> int:
        """Of the constants that were fitted. `values` has the fixed ones too."""
        return len(self.values) - len(self.fixed)

    @cached_property
    def size(self) -> int:
        return size(self.skeleton)

    @cached_property
    def formula(self) -> Node:
        return with_values(self.skeleton, self.values)

    @cached_property
    def text(self) -> str:
        return to_text(self.rounded_formula)

    @property
    def rounded_formula(self) -> Node:
        """For reading: rounded as far as the fit allows."""
        return with_values(self.skeleton, rounded(self.values, self.digits) | self.fixed)


def rounded(values: Mapping[str, float], digits: int) -> dict[str, float]:
    return {name: float(f"{value:.{digits}g}") for name, value in values.items()}
