"""What this machine offers srtui, and the command that mends each lack."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from rich.console import Console
from rich.filesize import decimal

from srtui.engine.errors import SrtuiError
from srtui.models.language.at_hand import models_at_hand
from srtui.models.language.catalogue import CPU_MODEL
from srtui.models.language.gpus import Gpu, visible_gpus, why_no_gpu
from srtui.tui.appearance import needs_ascii

SECONDS_TO_PROBE = 90  # torch can take a minute to load from a cold network share
_SECONDS_FOR_TMUX = 5
_COLUMNS, _LINES = 80, 24

# Each prints its version, whether it is built for CUDA, and whether it can use a GPU.
_TORCH_PROBE = """import torch
works = torch.cuda.is_available() and (torch.ones(2, device="cuda") * 2).sum().item() == 4
print(torch.__version__, bool(torch.version.cuda), works)"""
_LLAMA_PROBE = """import llama_cpp as llama
llama.llama_backend_init()
is_for_cuda = b"CUDA" in llama.llama_print_system_info()
print(llama.__version__, is_for_cuda, llama.llama_supports_gpu_offload())"""


@dataclass(frozen=True)
class Finding:
    label: str
    state: str
    command: str | None = None  # that mends it
    is_lack: bool = False


def _lack(label: str, state: str, command: str | None = None) -> Finding:
    return Finding(label, state, command, is_lack=True)


def checkup() -> Iterator[tuple[str, list[Finding]]]:
    """Each subject as soon as it is known, and so the slow one last."""
    gpus = visible_gpus()
    install = f"{_ours('pip')} install"
    # Without --no-cache-dir, pip would take the build that it made before.
    build = f"{'CMAKE_ARGS=-DGGML_CUDA=on ' * bool(gpus)}{install} --no-cache-dir llama-cpp-python"
    libraries = (
        _Library("torch", "torch", "Hugging Face models", _TORCH_PROBE, f"{install} torch", ""),
        _Library("llama.cpp", "llama_cpp", "GGUF files", _LLAMA_PROBE, build, " --no-deps"),
    )
    with ThreadPoolExecutor() as pool:
        probed = [pool.submit(_library, library, gpus) for library in libraries]
        yield "Terminal", [_size(), _colours(), _unicode(), _clipboard()]
        yield "Models at hand", _models()
        yield "GPUs", _gpus(gpus)
        yield "Libraries", [finding.result() for finding in probed]


def _gpus(gpus: Sequence[Gpu]) -> list[Finding]:
    if gpus:
        return [
            Finding(
                f"GPU {gpu.number}",
                f"{gpu.name}, {decimal(gpu.free_bytes)} free of {decimal(gpu.total_bytes)}",
            )
            for gpu in gpus
        ]
    state = f"{why_no_gpu()}, so models run on the CPU"
    if "CUDA_VISIBLE_DEVICES" in state:
        advice = "Unless a job scheduler set it:"
        return [_lack("none", f"{state}. {advice}", "unset CUDA_VISIBLE_DEVICES")]
    if shutil.which("nvidia-smi"):
        return [_lack("none", f"{state}. Show an administrator the output of:", "nvidia-smi")]
    return [Finding("none", state)]


@dataclass(frozen=True)
class _Library:
    label: str
    module: str
    purpose: str
    probe: str
    install: str
    sparing: str  # an option that leaves its dependencies alone

    @property
    def reinstall(self) -> str:
        return f"{self.install} --force-reinstall{self.sparing}"


def _library(library: _Library, gpus: Sequence[Gpu]) -> Finding:
    label = library.label
    if find_spec(library.module) is None:
        return _lack(label, f"not installed, and {library.purpose} need it:", library.install)
    environment = dict(os.environ)
    if gpus:  # one is enough, and the others may be full of other people's work
        environment["CUDA_VISIBLE_DEVICES"] = max(gpus, key=lambda gpu: gpu.free_bytes).uuid
    try:
        # With -P, a torch.py in the working folder is not run.
        said = _output([sys.executable, "-P", "-c", library.probe], SECONDS_TO_PROBE, environment)
    except SrtuiError as error:
        if "out of memory" in str(error):
            return _lack(label, "finds the GPUs full. See who uses them:", "nvidia-smi")
        return _lack(label, f"does not work ({error}). Install it again:", library.reinstall)
    version, is_for_cuda, works = said.split()[-3:]
    if works == "True" or not gpus:
        return Finding(label, f"{version}, {'can use a GPU' if works == 'True' else 'on the CPU'}")
    if is_for_cuda == "False":
        return _lack(label, f"{version} is built without CUDA. Replace it:", library.reinstall)
    advice = "Update the driver, or install a build for the CUDA version that this shows:"
    return _lack(label, f"{version} is built for CUDA but finds no GPU. {advice}", "nvidia-smi")


def _output(command: list[str], seconds: float, environment: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            env=environment,
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        raise SrtuiError(f"no answer in {seconds:g} s") from None
    except OSError as error:
        raise SrtuiError(error.strerror) from None
    if done.returncode < 0:
        raise SrtuiError(f"it crashed: {signal.strsignal(-done.returncode)}")
    if done.returncode:
        # CUDA's errors go on with lines of general advice.
        lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        raised = [line for line in lines if line.partition(": ")[0].endswith("Error")]
        raise SrtuiError((raised or lines)[-1][:200])
    return done.stdout.strip()


def _models() -> list[Finding]:
    findings = [
        Finding(decimal(model.bytes).rjust(9), _near(model.spec) + " (sees plots)" * model.sees)
        for model in models_at_hand()
    ]
    command = f"{_ours('hf')} download {CPU_MODEL} config.json model.safetensors"
    command += " tokenizer.json tokenizer_config.json"
    return findings or [_lack("none", "the first run downloads one. To get it now:", command)]


def _ours(program: str) -> str:
    """The one in srtui's own environment, which the user's shell may not have activated."""
    path = str(Path(sysconfig.get_path("scripts"), program))
    return program if shutil.which(program) == path else shlex.quote(path)


def _near(spec: str) -> str:
    """A path, as short as a shell takes it."""
    for folder, start in ((Path.cwd(), ""), (Path.home(), "~/")):
        if Path(spec).is_relative_to(folder):
            return f"{start}{Path(spec).relative_to(folder)}"
    return spec


def _size() -> Finding:
    stream = next(filter(os.isatty, range(3)), None)  # any, so that the output may be piped
    if stream is None:
        return _lack("size", "no terminal, so `srtui` acts as `srtui fit`; give ssh its -t")
    columns, lines = os.get_terminal_size(stream)
    if columns < _COLUMNS or lines < _LINES:
        return _lack("size", f"{columns}x{lines}; enlarge the window to {_COLUMNS}x{_LINES}")
    return Finding("size", f"{columns}x{lines}")


def _colours() -> Finding:
    if os.environ.get("NO_COLOR"):
        return _lack("colours", "switched off by NO_COLOR:", "unset NO_COLOR")
    if os.environ.get("TERM", "") in ("", "dumb", "unknown"):
        return _lack("colours", "none, by TERM:", "export TERM=xterm-256color")
    system = Console(force_terminal=True).color_system
    return Finding("colours", {"truecolor": "24-bit", "256": "256"}.get(system or "", "16"))


def _unicode() -> Finding:
    if not needs_ascii():
        return Finding("Unicode", "yes; if ⣀⡠⠔⠊⠉ is not a rising line of dots, use --ascii")
    if os.environ.get("TERM") == "linux":
        return Finding("Unicode", "the Linux console has no braille, so plots are in ASCII")
    state = "the locale is not UTF-8, so plots are in ASCII:"
    return _lack("Unicode", state, "export LANG=C.UTF-8 LC_ALL=C.UTF-8")


def _clipboard() -> Finding:
    if "TMUX" not in os.environ:
        return Finding("clipboard", "works if the terminal takes OSC 52")
    command = "tmux set -s set-clipboard on"
    try:
        setting = _output(["tmux", "show", "-sv", "set-clipboard"], _SECONDS_FOR_TMUX)
    except SrtuiError as error:
        return _lack("clipboard", f"tmux could not be asked ({error}). It needs:", command)
    if setting == "on":
        return Finding("clipboard", "tmux passes on what srtui copies")
    return _lack("clipboard", "tmux ignores what srtui copies:", command)
