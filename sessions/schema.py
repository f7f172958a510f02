"""The session file, version 1. docs/session-format.md explains it.

Every released version must keep opening. A field may be added with a default; any other change
needs a new version and a migration. Run as a module, this prints docs/session.schema.json.
"""

import json
from typing import Annotated, Any, Final, Literal

from pydantic import (
    AwareDatetime,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from srtui.engine.aim import Loss
from srtui.engine.candidate import Verdict
from srtui.engine.source_names import Automatic, Source
from srtui.sessions.data_records import DataRecord
from srtui.sessions.record import Record

FORMAT: Final = "srtui-session"
VERSION: Final = 1
MOST_BYTES: Final = 100 * 10**6

type Sources = tuple[Automatic, ...]
type Ends = tuple[float | None, float | None]  # None for an open end


class Heading(Record):
    """What any version has."""

    format: Literal["srtui-session"]
    version: int


type Temperature = Annotated[float, Field(ge=0.01, le=10)]


def _twice(value: object) -> object:
    """One temperature holds from start to end."""
    return value if isinstance(value, list | tuple) else (value, value)


class TuningRecord(Record):
    """Settings of the language model's loop. None leaves one to the default."""

    trajectory: Annotated[int, Field(ge=1, le=50)] | None = None
    points: Annotated[int, Field(ge=1, le=500)] | None = None
    samples: Annotated[int, Field(ge=1, le=256)] | None = None
    temperature: Annotated[tuple[Temperature, Temperature], BeforeValidator(_twice)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    top_k: PositiveInt | None = None
    score: Literal["mse", "r2"] | None = None
    vision: bool | None = None

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(TuningRecord.model_fields), exclude_none=True)


class Settings(Record):
    model: str | None = None
    botfip: str | None = None  # a checkpoint's path; None for the shipped one
    sources: Sources | None = None  # None for all
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    tuning: TuningRecord = Field(default_factory=TuningRecord)


class LimitsRecord(Record):
    banned: tuple[str, ...] = ()
    most_size: PositiveInt | None = None
    required: tuple[str, ...] = ()
    consistent_units: bool = False


class AimRecord(Record):
    target: str
    inputs: Annotated[tuple[str, ...], Field(min_length=1)]
    loss: Loss
    uncertainty: str | None
    derived: tuple[tuple[str, str], ...] = ()
    units: tuple[tuple[str, str], ...] = ()
    where: str | None = None
    left_out: tuple[NonNegativeInt, ...] = ()
    template: str | None = None
    limits: LimitsRecord = Field(default_factory=LimitsRecord)


class ConstantRecord(Record):
    name: str
    value: float
    stderr: float | None
    bounds: Ends | None = None


class NoiseRecord(Record):
    floor: PositiveFloat | None = None
    is_proportional: bool = False
    limit: NonNegativeFloat | None = None


class SuggestionRecord(Record):
    confidence: NonNegativeFloat
    inputs: tuple[str, ...]
    is_of_residual: bool


class CandidateRecord(Record):
    skeleton: str
    source: Source
    verdict: Verdict | None
    constants: list[ConstantRecord]
    error: NonNegativeFloat
    rms: NonNegativeFloat
    r2: float
    digits: Annotated[int, Field(ge=1, le=17)]
    exact: bool
    noise: NoiseRecord = Field(default_factory=NoiseRecord)
    outliers: NonNegativeInt = 0
    strain: NonNegativeFloat = 0.0
    held_out_error: NonNegativeFloat | None = None
    suggestion: SuggestionRecord | None = None


class FormulaRecord(Record):
    """A formula that the user typed, and that has no fit yet."""

    skeleton: str
    constants: list[str]
    starts: dict[str, float]
    bounds: dict[str, Ends]


class ProgressRecord(Record):
    seed_rounds: NonNegativeInt
    iterations: NonNegativeInt
    fitted: NonNegativeInt


class StudyRecord(Record):
    problem: AimRecord
    progress: dict[Source, ProgressRecord]
    tried: NonNegativeInt
    seconds: NonNegativeFloat
    history: list[tuple[NonNegativeFloat, NonNegativeFloat]]
    candidates: list[CandidateRecord]


class Summary(Record):
    """For lists of sessions. It follows from the rest, and is not read back into a run."""

    data: str
    target: str
    answer: str | None
    candidates: int
    verdicts: int


class Overview(Heading):
    id: str
    saved: AwareDatetime
    summary: Summary


class SessionRecord(Overview):
    settings: Settings
    problem: AimRecord
    studies: list[StudyRecord]
    hints: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by target
    unfitted: list[FormulaRecord] = Field(default_factory=list)
    data: DataRecord
    data_stamp: tuple[int, int] | None = None  # the original's size, and its time in nanoseconds


class JournalEntry(Record):
    """A verdict that the file may not have yet."""

    session: str
    problem: AimRecord
    candidate: CandidateRecord


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    title = {"title": f"An srtui session, version {VERSION}"}
    return json.dumps(dialect | SessionRecord.model_json_schema() | title, indent=1)


if __name__ == "__main__":
    print(json_schema())
