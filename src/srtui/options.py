"""What the command line asks of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from srtui.engine.data.reading import GUESSED, Reading
from srtui.engine.run.budget import Budget
from srtui.engine.wishes import Wishes
from srtui.sessions.disk import is_session
from srtui.sessions.schema import Sources, TuningRecord


@dataclass(frozen=True)
class Options:
    """What the user asked for. None leaves a choice to the session, or to the default."""

    file: Path
    wishes: Wishes = field(default_factory=Wishes)
    reading: Reading = GUESSED
    model: str | None = None
    device: str | None = None
    hint: tuple[str, ...] = ()
    tuning: TuningRecord = field(default_factory=TuningRecord)
    botfip: Path | None = None
    sources: Sources | None = None
    formula: str | None = None
    start: Mapping[str, float] = field(default_factory=dict)
    time: float | None = None
    iterations: int | None = None
    jobs: int | None = None
    seed: int | None = None
    session: Path | None = None
    take_over: bool = False
    refit: bool = False
    json: bool = False
    yes: bool = False
    ascii: bool | None = None

    @property
    def resumes(self) -> bool:
        return is_session(self.file)

    def budget(self, default: Budget) -> Budget:
        if self.time is None and self.iterations is None:
            return default
        return Budget(self.time, self.iterations)
