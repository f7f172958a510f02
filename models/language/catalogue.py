"""From the user's name for a model to a sampler. Only the chosen backend is imported."""

import importlib.util
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.opro.sampler import Sampler
from srtui.engine.proposer import Host
from srtui.models.language.gpus import Gpu, check_wish, confine
from srtui.models.language.server_address import is_url

if TYPE_CHECKING:
    from srtui.models.language.decoding import Network

CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL_GPU_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LARGE_GPU_MODEL = "Qwen/Qwen2.5-7B-Instruct"  # not gated, and under the Apache licence
_ROOM_FOR_LARGE, _ROOM_FOR_SMALL = 18e9, 3e9  # bytes
# Beside its weights, a model needs its cache, its working arrays and CUDA itself.
_SLACK, _WORKING_ROOM = 1.1, 1e9

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_INSTALL_GGUF = (
    "GGUF files need `pip install llama-cpp-python`; for CUDA, put"
    " CMAKE_ARGS=-DGGML_CUDA=on before that command"
)


@dataclass(frozen=True)
class ModelChoice:
    spec: str | None  # None for the default
    threads: int
    named_by_file: bool = False  # by a session file, which anyone may have written
    device: str | None = None  # as `--device` takes it

    def open(self, host: Host) -> Sampler:
        try:
            if self.spec and is_url(self.spec):
                return self._open_server(self.spec, host)
            return self._open_local(host)
        except SrtuiError:
            raise
        except Exception as error:  # the libraries raise every kind, for a bad file or no memory
            raise SrtuiError(f"{self.spec or 'it'} did not load: {first_line(error)}") from error

    def _open_server(self, url: str, host: Host) -> Sampler:
        if self.named_by_file:
            raise SrtuiError("only a session file names its server; give --model to use that")
        host.report("calling the server")
        from srtui.models.language.server import ServerSampler

        return ServerSampler(url)

    def _open_local(self, host: Host) -> Sampler:
        from srtui.models.language.decoding import BeamSampler

        is_gguf = (self.spec or "").lower().endswith(".gguf")
        network, gpus = self._open_gguf(host) if is_gguf else self._open_transformers(host)
        if not network.is_on_gpu and check_wish(self.device) not in ("auto", "cpu"):
            library = "llama.cpp" if is_gguf else "torch"
            raise SrtuiError(f"this {library} cannot use a GPU; `srtui doctor` says how to mend it")
        return BeamSampler(network, f"GPU {','.join(str(gpu.number) for gpu in gpus)}".strip())

    def _open_gguf(self, host: Host) -> tuple[Network, list[Gpu]]:
        if not (path := Path(self.spec or "")).is_file():
            raise SrtuiError(f"there is no file {path}")
        if importlib.util.find_spec("llama_cpp") is None:
            raise SrtuiError(_INSTALL_GGUF)
        host.report(f"loading {path.name}")
        parts = re.search(r"-of-(\d{5})\.gguf$", path.name)
        gpus = self._confine(path.stat().st_size * (int(parts[1]) if parts else 1))
        from srtui.models.language.llama_network import LlamaNetwork

        return LlamaNetwork(path, self.threads), gpus

    def _open_transformers(self, host: Host) -> tuple[Network, list[Gpu]]:
        if self.spec:
            name, folder = self.spec, self._locate(self.spec, host)
            gpus = self._confine(_half_precision_bytes(folder))
        else:
            gpus = self._confine(0)
            name, folder = _default_model(gpus, host)
        name = Path(name).name
        host.report(f"loading {name}")
        from srtui.models.language.transformers_network import TransformersNetwork, can_see

        if not can_see(folder):
            return TransformersNetwork(folder, name), gpus
        from srtui.models.language.vision_network import VisionNetwork

        return VisionNetwork(folder, name), gpus

    def _confine(self, weights: int) -> list[Gpu]:
        return confine(self.device, int(_SLACK * weights + _WORKING_ROOM))

    def _locate(self, spec: str, host: Host) -> Path:
        from srtui.models.language.download import fetch

        if Path(spec).is_dir():
            return Path(spec)
        if not _HUB_NAME.fullmatch(spec):
            raise SrtuiError(f"{spec} is not a .gguf file, a folder, a URL or a Hugging Face name")
        return fetch(spec, host, always_ask=self.named_by_file)


def _half_precision_bytes(folder: Path) -> int:
    stored = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    config = json.loads((folder / "config.json").read_bytes())
    return stored // 2 if config.get("dtype", config.get("torch_dtype")) == "float32" else stored


def _default_model(gpus: list[Gpu], host: Host) -> tuple[str, Path]:
    host.report("loading torch")
    import torch

    from srtui.models.language.download import fetch

    room = sum(gpu.free_bytes for gpu in gpus) if torch.cuda.is_available() else 0
    if room >= _ROOM_FOR_LARGE:
        with suppress(SrtuiError):  # declined or out of reach, and a small one may be at hand
            return LARGE_GPU_MODEL, fetch(LARGE_GPU_MODEL, host)
    name = SMALL_GPU_MODEL if room >= _ROOM_FOR_SMALL else CPU_MODEL
    return name, fetch(name, host)
