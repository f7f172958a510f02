"""The configuration of a data set, a model and its training. Presets are YAML files of it."""

from importlib import resources
from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from srtui.engine.errors import SrtuiError, first_line
from srtui.models.botfip.trees import ARITY, MOST_NODES

PRESETS = ("shipped", "paper")
type Share = Annotated[float, Field(ge=0, le=1)]
type NodeCount = Annotated[int, Field(ge=2, le=MOST_NODES)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TreeRules(_Section):
    nodes: dict[NodeCount, PositiveFloat] = Field(min_length=1)  # how often each count is drawn
    operators: dict[str, PositiveFloat]  # how often each is drawn, among those of its arity
    longest_chain: PositiveInt  # of unary operators, below the root
    banned_neighbours: list[tuple[str, str]]  # parent, child
    most_repeats: PositiveInt  # of one unary operator
    constant_limit: PositiveFloat

    @model_validator(mode="after")
    def _knows_its_operators(self) -> Self:
        for name in self.operators:
            if not ARITY.get(name):
                raise ValueError(f"'{name}' is not an operator")
        if {ARITY[name] for name in self.operators} != {1, 2}:
            raise ValueError("it needs a unary and a binary operator")
        return self


class DataSettings(_Section):
    trees: TreeRules
    pictures: Literal["rows", "grids"]
    side: int = Field(16, ge=8, le=128)  # in pixels; a picture of rows has panels of 16
    scales: list[PositiveFloat] = Field([0.1, 1.0, 10.0], min_length=1, max_length=8)  # of grids
    skeletons: PositiveInt  # drawn with replacement
    pairs_per_skeleton: PositiveInt
    validation_skeletons: PositiveInt
    validation_share: float = Field(gt=0, lt=1)  # of the families that may be held out
    fewest_held_out_nodes: NodeCount = 2  # a family with a smaller tree is always trained on
    seed: NonNegativeInt = 0


class ModelSettings(_Section):
    width: int = Field(ge=8, le=2048)
    image_width: int | None = Field(None, ge=8, le=2048)  # where the image encoder has its own
    heads: int = Field(ge=1, le=64)
    image_layers: int = Field(ge=1, le=48)
    sequence_layers: int = Field(ge=1, le=48)
    patch: PositiveInt

    @property
    def widths(self) -> tuple[int, int]:
        """Of the image encoder, and of the sequence layers."""
        return self.image_width or self.width, self.width


class TrainingSettings(_Section):
    steps: PositiveInt
    batch: PositiveInt
    optimiser: Literal["adamw", "muon"]
    learning_rate: PositiveFloat
    warm_up_steps: NonNegativeInt
    # With no period the rate holds, then falls in a line to nothing over the second half.
    decay_period: PositiveInt | None = None
    decay_ratio: Share = 0.9
    paired_share: Share = 1.0  # of a batch, which the contrastive and matching losses see
    paired_weight: PositiveFloat = 1.0  # of those two; a few pairs give a noisy slope
    queue: PositiveInt
    image_noise: NonNegativeFloat = 0.0  # the largest standard deviation added to a picture
    fine_tuning_steps: PositiveInt


class Settings(_Section):
    data: DataSettings
    model: ModelSettings
    training: TrainingSettings

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if any(width % self.model.heads for width in self.model.widths):
            raise ValueError("the model's heads must divide its width")
        if self.data.side % self.model.patch:
            raise ValueError("the model's patch must divide the picture's side")
        if self.data.pictures == "rows" and self.data.side != 16:
            raise ValueError("a picture of rows has a side of 16")
        return self


def read_settings(source: str | Path, changes: tuple[str, ...] = ()) -> Settings:
    """From a preset's name or a YAML file, with changes such as `training.steps=100`."""
    presets = resources.files(__package__) / "presets"
    file = presets / f"{source}.yaml" if source in PRESETS else Path(source)
    try:
        fields = yaml.safe_load(file.read_bytes())
        for change in changes:
            path, _, value = change.partition("=")
            *sections, name = path.strip().split(".")
            section = fields
            for part in sections:
                section = section[part]
            section[name] = yaml.safe_load(value)
        return Settings.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "settings"
        raise SrtuiError(f"{source}: {place}: {fault['msg']}") from error
    except (KeyError, TypeError) as error:
        raise SrtuiError(f"{source} has no setting for one of: {', '.join(changes)}") from error
    except (OSError, yaml.YAMLError) as error:
        raise SrtuiError(f"cannot read the settings in {source}: {first_line(error)}") from error


def write_settings(settings: Settings, path: Path) -> None:
    path.write_text(yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False))
