"""Get a model's files from Hugging Face, or from its cache without touching the network."""

import json
import re
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hub
from huggingface_hub import constants, errors
from tqdm import tqdm

from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.proposer import Host

ASK_ABOVE = 10**9  # bytes

# Weights in safetensors, and what describes them. No pickles and no code.
_NEEDED = re.compile(r"model[^/]*\.safetensors|[^/]*\.(json|jinja)|(merges|vocab)\.txt|\w+\.model")
_SECONDS_TO_ANSWER = 15
_LONGEST_WAIT = 86_400  # seconds


def cached_folder(name: str) -> Path | None:
    found = hub.try_to_load_from_cache(name, "config.json")
    if not isinstance(found, str):
        return None
    folder = Path(found).parent
    index = folder / "model.safetensors.index.json"
    weights = {"model.safetensors"}
    if index.exists():
        weights = set(json.loads(index.read_bytes())["weight_map"].values())
    has_tokenizer = any(folder.glob("tokenizer*"))
    return folder if has_tokenizer and all((folder / file).exists() for file in weights) else None


def fetch(name: str, host: Host, always_ask: bool = False) -> Path:
    """The folder that holds the model."""
    if folder := cached_folder(name):
        return folder
    # A name from a session file is not even looked up unasked.
    if always_ask and not host.confirm(f"The session names the model {name}. Download it?"):
        raise SrtuiError(f"{name} was not downloaded")
    try:
        return _download(name, host)
    except errors.GatedRepoError as error:
        advice = "accept its terms at huggingface.co, then run `hf auth login`"
        raise SrtuiError(f"{name} is gated; {advice}") from error
    except errors.RepositoryNotFoundError as error:
        raise SrtuiError(f"{name} is not a folder, nor a model at huggingface.co") from error
    except (httpx2.ConnectError, httpx2.ConnectTimeout, errors.OfflineModeIsEnabled) as error:
        cause = f"{name} is not on this machine, and huggingface.co cannot be reached"
        raise SrtuiError(f"{cause}. srtui works without it.") from error
    except SrtuiError:
        raise
    except Exception as error:
        raise SrtuiError(f"{name} could not be downloaded: {first_line(error)}") from error


def _download(name: str, host: Host) -> Path:
    host.report(f"looking up {name}")
    # A huge time-out, set to mean "never", overflows the system call that httpcore2 waits in.
    for setting in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, setting, min(getattr(constants, setting), _LONGEST_WAIT))
    listing = hub.model_info(name, files_metadata=True, timeout=_SECONDS_TO_ANSWER).siblings or []
    sizes = {
        file.rfilename: file.size or _size_of(name, file.rfilename)
        for file in listing
        if _NEEDED.fullmatch(file.rfilename)
    }
    if not any(file.endswith(".safetensors") for file in sizes):
        raise SrtuiError(f"{name} has no safetensors weights; for a GGUF, give the file's path")
    total, done = sum(sizes.values()), 0
    amount = f"{total / 1e9:.1f} GB" if total >= 1e9 else f"{total / 1e6:.0f} MB"
    if total > ASK_ABOVE and not host.confirm(f"Download the model {name}, {amount}?"):
        raise SrtuiError(f"{name} ({amount}) was not downloaded")

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.update(disable=False, mininterval=0.25)
            super().__init__(*arguments, **options)

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            host.report(f"downloading {min(1, (done + self.n) / total):.0%} of {amount}")

    # Weights come last, so that a folder with all of them is complete.
    for file in sorted(sizes, key=lambda file: file.endswith(".safetensors")):
        path = hub.hf_hub_download(name, file, tqdm_class=Reporter)
        done += sizes[file]
    return Path(path).parent


def _size_of(name: str, file: str) -> int:
    """For mirrors that list files without their sizes."""
    url = hub.hf_hub_url(name, file)
    return hub.get_hf_file_metadata(url, timeout=_SECONDS_TO_ANSWER).size or 0
