"""The language models that are on this machine, found without the network or their libraries."""

import json
import os
import re
import struct
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import platformdirs
from huggingface_hub import constants

from srtui.engine.opro.models import ModelAtHand
from srtui.models.language.download import cached_folder

# For each folder that is searched, since the working folder may be a home on a slow share.
_MOST_ENTRIES = 5000
_MOST_IN_ONE_FOLDER = 1000
_DEPTH, _DEPTH_WHERE_WORKING = 4, 2
_SKIPPED = ("blobs", "node_modules", "site-packages", "__pycache__")

_PART = re.compile(r"-(\d{5})-of-(\d{5})(?=\.gguf$)")
# The magic, the version, the counts of tensors and of keys, and the first key with a text.
_HEADER = struct.Struct("<4sIQQQ20sIQ")
_NOT_A_WRITER = re.compile(rb"clip|.*bert.*|t5.*|.*embed.*")
_WRITER = re.compile(r"\w+(ForCausalLM|LMHeadModel)")


def models_at_hand(folders: Iterable[Path] = ()) -> list[ModelAtHand]:
    """By name. GGUF files are sought in `folders`, the working folder and the usual caches."""
    roots = [(folder, _DEPTH) for folder in folders]
    roots += [(Path(), _DEPTH_WHERE_WORKING), *((cache, _DEPTH) for cache in _caches())]
    found: dict[object, ModelAtHand] = {}
    # What cannot be read, or is not what its name says, is not at hand.
    for root, depth in roots:
        for path in _gguf_files(root, depth):
            with suppress(OSError, struct.error):
                if model := _gguf_model(path):
                    found.setdefault(path.resolve(), model)
    for repository in _repositories():
        name = repository.name.removeprefix("models--").replace("--", "/")
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            if model := _hub_model(name):
                found[name] = model
    return sorted(found.values(), key=lambda model: (model.name.casefold(), model.spec))


def _repositories() -> list[Path]:
    return [
        Path(e) for e in _entries(Path(constants.HF_HUB_CACHE)) if e.name.startswith("models--")
    ]


def _caches() -> list[Path]:
    home = Path.home()
    return [
        Path(os.environ.get("LLAMA_CACHE") or platformdirs.user_cache_path("llama.cpp")),
        home / ".lmstudio" / "models",
        home / ".cache" / "lm-studio" / "models",
        *(repository / "snapshots" for repository in _repositories()),
    ]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(islice(entries, _MOST_IN_ONE_FOLDER), key=lambda entry: entry.name)
    return []


def _gguf_files(root: Path, depth: int) -> Iterator[Path]:
    """The nearest first, so that the bound cuts off only the least likely places."""
    waiting, seen = deque([(root, depth)]), 0
    while waiting and seen < _MOST_ENTRIES:
        folder, levels = waiting.popleft()
        for entry in _entries(folder):
            seen += 1
            if entry.name.startswith(".") or entry.name in _SKIPPED:
                continue
            with suppress(OSError):
                if entry.name.lower().endswith(".gguf") and entry.is_file():
                    yield Path(entry).absolute()
                elif levels and entry.is_dir():
                    waiting.append((Path(entry), levels - 1))


def _gguf_model(path: Path) -> ModelAtHand | None:
    parts = [path]
    if split := _PART.search(path.name):
        if int(split[1]) != 1:
            return None
        names = (_PART.sub(rf"-{n + 1:05}-of-\2", path.name) for n in range(1, int(split[2])))
        parts += map(path.with_name, names)
    if "mmproj" in path.name.lower() or not _can_write(path, is_split=len(parts) > 1):
        return None
    size = sum(part.stat().st_size for part in parts)
    return ModelAtHand(str(path), _PART.sub("", path.name), size, "gguf", sees=False)


def _can_write(path: Path, is_split: bool) -> bool:
    """Vocabularies and encoders are GGUF files too. The `gguf` package takes seconds to tell."""
    with path.open("rb") as file:
        magic, _, tensors, _, _, key, _, length = _HEADER.unpack(file.read(_HEADER.size))
        architecture = file.read(min(length, 64)) if key == b"general.architecture" else b""
    has_weights = tensors > 0 or is_split
    return magic == b"GGUF" and has_weights and not _NOT_A_WRITER.fullmatch(architecture)


def _hub_model(name: str) -> ModelAtHand | None:
    if (folder := cached_folder(name)) is None:
        return None
    config = json.loads((folder / "config.json").read_bytes())
    architecture, sees = config["architectures"][0], bool(config.get("vision_config"))
    is_nested = architecture.endswith("ForConditionalGeneration") and sees
    if config.get("is_encoder_decoder") or not (is_nested or _WRITER.fullmatch(architecture)):
        return None
    size = sum(file.stat().st_size for file in folder.glob("model*.safetensors"))
    return ModelAtHand(name, name, size, "transformers", sees)
