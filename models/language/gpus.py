"""Which GPUs a model may use. NVML tells without a CUDA context, which would take their memory."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from rich.filesize import decimal

from srtui.engine.errors import SrtuiError
from srtui.engine.text import listed

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_NUMBERED = re.compile(r"(?:cuda:)?([0-9]{1,4})")
_INDEX = re.compile(r"\+?[0-9]{1,9}")  # CUDA ignores what follows the digits


@dataclass(frozen=True)
class Gpu:
    number: int  # its place in the user's CUDA_VISIBLE_DEVICES, as `--device` counts
    uuid: str
    name: str
    free_bytes: int
    total_bytes: int

    @property
    def is_slice(self) -> bool:
        """An instance of a GPU in MIG mode. A model cannot be spread over these."""
        return self.uuid.startswith("MIG-")


@dataclass(frozen=True)
class _Board:
    uuid: str
    parts: dict[str, Gpu]  # itself, or its MIG instances, each by its older form of id


def check_wish(text: str | None) -> str | tuple[int, ...]:
    """Read `--device` as "auto", "cpu", "cuda" or GPU numbers, without asking the driver."""
    wish = "auto" if text is None else text.strip().lower()
    if wish in ("auto", "cpu", "cuda"):
        return wish
    entries = [_NUMBERED.fullmatch(entry.strip()) for entry in wish.split(",")]
    numbers = tuple(int(entry[1]) for entry in entries if entry)
    if len(numbers) < len(entries):
        raise SrtuiError(f"'{text}' is not a device; give auto, cpu, cuda, or GPUs as in 1 or 0,1")
    if len(set(numbers)) < len(numbers):
        raise SrtuiError(f"'{text}' names a GPU twice")
    return numbers


def visible_gpus() -> list[Gpu]:
    """In the order of CUDA_VISIBLE_DEVICES, or else of nvidia-smi."""
    try:
        return _visible(_boards())
    except SrtuiError:
        return []


def why_no_gpu() -> str:
    """The reason that `visible_gpus` is empty."""
    try:
        has_some = any(board.parts for board in _boards())
    except SrtuiError as error:
        return str(error)
    if not has_some:
        return "the NVIDIA driver offers no GPU"
    return f"{_VISIBLE}='{os.environ.get(_VISIBLE)}' hides every GPU"


def confine(wish: str | None, bytes_needed: int) -> list[Gpu]:
    """Hide all but the chosen GPUs from this process. Call it once, before CUDA starts."""
    wanted = check_wish(wish)
    gpus = [] if wanted == "cpu" else visible_gpus()
    if wanted == "auto" and not gpus:
        return []  # with nothing hidden, since NVML does not know other makers' GPUs
    if wanted in ("auto", "cpu"):
        chosen = _fewest_that_hold(gpus, bytes_needed)
    elif not gpus:
        raise SrtuiError(f"--device {wish} needs a GPU, but {why_no_gpu()}")
    else:
        offered = gpus if isinstance(wanted, str) else _numbered(gpus, wanted)
        chosen = _fewest_that_hold(offered, bytes_needed) if wanted == "cuda" else offered
        if not chosen or sum(gpu.free_bytes for gpu in chosen) < bytes_needed:
            room = listed([f"{decimal(gpu.free_bytes)} on GPU {gpu.number}" for gpu in offered])
            raise SrtuiError(
                f"the model needs {decimal(bytes_needed)}, but only this is free: {room}"
            )
    # By UUID, since CUDA may count GPUs of unlike speed in another order than NVML.
    os.environ[_VISIBLE] = ",".join(gpu.uuid for gpu in chosen)
    return chosen


def _numbered(gpus: Sequence[Gpu], numbers: Sequence[int]) -> list[Gpu]:
    if max(numbers) >= len(gpus):
        there = listed([str(gpu.number) for gpu in gpus])
        limit = f"{_VISIBLE} leaves" if _VISIBLE in os.environ else "this machine has"
        raise SrtuiError(f"there is no GPU {max(numbers)}; counting from 0, {limit} {there}")
    chosen = [gpus[number] for number in numbers]
    if len(chosen) > 1 and any(gpu.is_slice for gpu in chosen):
        raise SrtuiError("a model cannot be spread over MIG instances; give one of them")
    return chosen


def _fewest_that_hold(gpus: Sequence[Gpu], bytes_needed: int) -> list[Gpu]:
    roomiest = sorted(gpus, key=lambda gpu: -gpu.free_bytes)
    whole = [gpu for gpu in roomiest if not gpu.is_slice]
    groups = [roomiest[:1], *(whole[:count] for count in range(2, len(whole) + 1))]
    return next((g for g in groups if sum(gpu.free_bytes for gpu in g) >= bytes_needed), [])


def _visible(boards: Sequence[_Board]) -> list[Gpu]:
    if _VISIBLE not in os.environ:
        gpus = [gpu for board in boards for gpu in board.parts.values()]
    else:
        gpus = []
        for entry in os.environ[_VISIBLE].split(","):
            if (gpu := _named(entry.strip(), boards)) is None:
                break  # an invalid entry ends the list
            if gpu in gpus:
                return []  # and a repeated one voids it
            gpus.append(gpu)
    return [replace(gpu, number=number) for number, gpu in enumerate(gpus)]


def _named(entry: str, boards: Sequence[_Board]) -> Gpu | None:
    if entry.startswith("MIG-"):
        parts = [part for board in boards for part in board.parts.items()]
        found = [gpu for older, gpu in parts if older == entry or gpu.uuid.startswith(entry)]
        return found[0] if len(found) == 1 else None
    if index := _INDEX.match(entry):
        meant = boards[int(index[0]) :][:1]
    else:
        meant = [b for b in boards if entry.startswith("GPU-") and b.uuid.startswith(entry)]
    # For a GPU in MIG mode, CUDA takes the first instance.
    return next(iter(meant[0].parts.values()), None) if len(meant) == 1 else None


def _boards() -> list[_Board]:
    import pynvml as nvml

    try:
        nvml.nvmlInit()
        try:
            return [_board(nvml, index) for index in range(nvml.nvmlDeviceGetCount())]
        finally:
            nvml.nvmlShutdown()
    except nvml.NVMLError as error:
        if error.value == nvml.NVML_ERROR_LIBRARY_NOT_FOUND:
            raise SrtuiError("there is no NVIDIA driver") from error
        raise SrtuiError(f"the NVIDIA driver does not work: {error}") from error


def _board(nvml: Any, index: int) -> _Board:
    try:
        handle = nvml.nvmlDeviceGetHandleByIndex(index)
        uuid = nvml.nvmlDeviceGetUUID(handle)
        return _Board(uuid, _parts(nvml, handle, uuid))
    except nvml.NVMLError:  # lost, or someone else's; the others keep their indices
        return _Board("", {})


def _parts(nvml: Any, handle: object, uuid: str) -> dict[str, Gpu]:
    is_sliced = False
    with suppress(nvml.NVMLError):  # most GPUs have no such mode
        is_sliced = nvml.nvmlDeviceGetMigMode(handle)[0] == nvml.NVML_DEVICE_MIG_ENABLE
    if not is_sliced:
        return {uuid: _gpu(nvml, handle)}
    parts = {}
    for place in range(nvml.nvmlDeviceGetMaxMigDeviceCount(handle)):
        with suppress(nvml.NVMLError):  # an empty place
            part = nvml.nvmlDeviceGetMigDeviceHandleByIndex(handle, place)
            ids = nvml.nvmlDeviceGetGpuInstanceId(part), nvml.nvmlDeviceGetComputeInstanceId(part)
            parts[f"MIG-{uuid}/{ids[0]}/{ids[1]}"] = _gpu(nvml, part)
    return parts


def _gpu(nvml: Any, handle: object) -> Gpu:
    try:
        memory = nvml.nvmlDeviceGetMemoryInfo(handle)
        free, total = memory.free, memory.total
    except nvml.NVMLError_NotSupported:  # it has no memory of its own, and shares the CPU's
        import psutil

        shared = psutil.virtual_memory()
        free, total = shared.available, shared.total
    return Gpu(0, nvml.nvmlDeviceGetUUID(handle), nvml.nvmlDeviceGetName(handle), free, total)
