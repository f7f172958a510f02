"""The user's own defaults, from a TOML file in their configuration folder."""

import tomllib
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import ConfigDict, Field, PositiveInt, ValidationError

from srtui.engine.errors import SrtuiError
from srtui.sessions.schema import Sources, TuningRecord


class Configuration(TuningRecord):
    """Its keys are spelt as the options are."""

    model_config = ConfigDict(extra="forbid", alias_generator=lambda name: name.replace("_", "-"))

    model: str | None = None
    model_folders: tuple[str, ...] = ()
    device: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None
    sources: Sources | None = None
    jobs: PositiveInt | None = None


def configuration_path() -> Path:
    return platformdirs.user_config_path("srtui") / "config.toml"


def read_configuration() -> Configuration:
    path = configuration_path()
    try:
        return Configuration.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except FileNotFoundError, NotADirectoryError:
        return Configuration()
    except OSError as error:
        raise SrtuiError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        first = error.errors()[0]
        keys = ", ".join(str(field.alias) for field in Configuration.model_fields.values())
        cause = f"it is not one of {keys}" if first["type"] == "extra_forbidden" else first["msg"]
        raise SrtuiError(f"{path}: {first['loc'][0]}: {cause}") from error
    except ValueError as error:
        raise SrtuiError(f"{path} is not TOML in UTF-8: {error}") from error
