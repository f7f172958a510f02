"""The settings of the loop. Their defaults are the paper's."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Tuning:
    trajectory: int = 5  # of the best formulas, in a prompt
    points: int = 40
    samples: int = 5  # the fewest new formulas in a round
    # At the start of the budget and at its end. The paper lets it fall, and gives only the first.
    temperature: tuple[float, float] = (1.0, 0.5)
    top_p: float = 0.9
    top_k: int = 60
    score: Literal["mse", "r2"] = "mse"
    vision: bool = True  # whether a model that sees is shown plots

    def temperature_at(self, progress: float) -> float:
        first, last = self.temperature
        return first + progress * (last - first)


PAPER = Tuning()
