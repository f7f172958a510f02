"""From the user's name for a model to a sampler. Only the chosen backend is imported."""

import importlib.util
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.opro.sampler import Sampler
from srtui.engine.proposer import Host

if TYPE_CHECKING:
    from srtui.models.language.decoding import Network

CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL_GPU_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LARGE_GPU_MODEL = "Qwen/Qwen2.5-7B-Instruct"  # not gated, and under the Apache licence
_ROOM_FOR_LARGE, _ROOM_FOR_SMALL = 18e9, 2e9  # bytes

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

    def open(self, host: Host) -> Sampler:
        from srtui.models.language.decoding import BeamSampler

        try:
            if self.spec and self.spec.lower().endswith(".gguf"):
                return BeamSampler(self._open_gguf(Path(self.spec), host))
            return BeamSampler(self._open_transformers(host))
        except SrtuiError:
            raise
        except Exception as error:  # the libraries raise every kind, for a bad file or no memory
            raise SrtuiError(f"{self.spec or 'it'} did not load: {first_line(error)}") from error

    def _open_gguf(self, path: Path, host: Host) -> "Network":
        if not path.is_file():
            raise SrtuiError(f"there is no file {path}")
        if importlib.util.find_spec("llama_cpp") is None:
            raise SrtuiError(_INSTALL_GGUF)
        host.report(f"loading {path.name}")
        from srtui.models.language.llama_network import LlamaNetwork

        return LlamaNetwork(path, self.threads)

    def _open_transformers(self, host: Host) -> "Network":
        name, folder = self._locate(self.spec, host) if self.spec else _default_model(host)
        name = Path(name).name
        host.report(f"loading {name}")
        from srtui.models.language.transformers_network import TransformersNetwork

        return TransformersNetwork(folder, name)

    def _locate(self, spec: str, host: Host) -> tuple[str, Path]:
        from srtui.models.language.download import fetch

        if "://" in spec:
            raise SrtuiError(
                "a model must be local: a .gguf file, or a Hugging Face name or folder"
            )
        if Path(spec).is_dir():
            return spec, Path(spec)
        if not _HUB_NAME.fullmatch(spec):
            raise SrtuiError(f"{spec} is not a .gguf file, a folder or a Hugging Face name")
        return spec, fetch(spec, host, always_ask=self.named_by_file)


def _default_model(host: Host) -> tuple[str, Path]:
    host.report("loading torch")
    from srtui.models.language.download import fetch
    from srtui.models.language.transformers_network import free_gpu_bytes

    room = free_gpu_bytes()
    if room >= _ROOM_FOR_LARGE:
        with suppress(SrtuiError):  # declined or out of reach, and a small one may be at hand
            return LARGE_GPU_MODEL, fetch(LARGE_GPU_MODEL, host)
    name = SMALL_GPU_MODEL if room >= _ROOM_FOR_SMALL else CPU_MODEL
    return name, fetch(name, host)
