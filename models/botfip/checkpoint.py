"""A model as one safetensors file, with its settings inside. Loading one runs no code."""

from importlib import resources
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from srtui.engine.errors import SrtuiError, first_line
from srtui.models.botfip.network import Botfip
from srtui.models.botfip.settings import Settings

WEIGHTS = "model.safetensors"
SHIPPED = Path(str(resources.files(__package__) / "shipped.safetensors"))


def save_model(model: Botfip, path: Path) -> None:
    """In half precision, which halves the file and costs nothing measurable."""
    weights = {name: tensor.detach().cpu().half() for name, tensor in model.state_dict().items()}
    draft = path.with_name(f"{path.name}.part")
    draft.write_bytes(save(weights, {"settings": model.settings.model_dump_json()}))
    draft.replace(path)


def load_model(path: Path = SHIPPED) -> Botfip:
    """From its file, or from the folder that it was trained in."""
    path = path / WEIGHTS if path.is_dir() else path
    if not path.is_file():
        raise SrtuiError(f"there is no Botfip checkpoint at {path}")
    try:
        with safe_open(path, "pt") as file:
            settings = Settings.model_validate_json((file.metadata() or {}).get("settings", "{}"))
            weights = {name: file.get_tensor(name).float() for name in list(file.keys())}
        size, count = settings.model, sum(tensor.numel() for tensor in weights.values())
        # Or settings that belie the weights could ask for all the memory there is.
        image_width, width = size.widths
        if 12 * (size.image_layers * image_width**2 + size.sequence_layers * width**2) > count:
            raise RuntimeError("too few weights")
        model = Botfip(settings)
        model.load_state_dict(weights, assign=True)
    except ValidationError as error:
        raise SrtuiError(f"{path} is not a Botfip checkpoint: its settings are wrong") from error
    except RuntimeError as error:
        raise SrtuiError(f"the weights in {path} do not match its settings") from error
    except (OSError, SafetensorError) as error:
        raise SrtuiError(f"cannot load Botfip from {path}: {first_line(error)}") from error
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise SrtuiError(f"cannot load Botfip from {path}: some weights are not numbers")
    return model.eval()
