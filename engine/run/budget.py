"""When a run ends, short of an exact fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """Each limit counts from the start of the run, or from when the user carried it on."""

    seconds: float | None = None
    iterations: int | None = None  # of each source, after its seed rounds
    patience: int | None = None  # iterations without a better answer

    def share_used(self, seconds: float, iterations: int) -> float:
        """By iterations where they are limited, since those repeat exactly and seconds do not."""
        if self.iterations is not None:
            return iterations / max(1, self.iterations - 1)
        return min(1.0, seconds / self.seconds) if self.seconds else 0.0
