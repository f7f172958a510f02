"""A machine with GPUs, behind the real pynvml's names and errors."""

from dataclasses import dataclass
from types import SimpleNamespace

import pynvml

GB = 10**9


@dataclass
class Card:
    uuid: str
    free: int | None  # in GB; None if it shares the CPU's memory
    slices: list | None = None  # in MIG mode; None in the list is an empty place
    instance: int = 0
    is_lost: bool = False


def install(monkeypatch, cards, visible=None, failure=None):
    def fail(code):
        raise pynvml.NVMLError(code)

    def memory(card):
        if card.free is None:
            fail(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return SimpleNamespace(free=card.free * GB, total=80 * GB)

    functions = {
        "Init": lambda: failure and fail(failure),
        "Shutdown": lambda: None,
        "DeviceGetCount": lambda: len(cards),
        "DeviceGetHandleByIndex": lambda i: (
            fail(pynvml.NVML_ERROR_GPU_IS_LOST) if cards[i].is_lost else cards[i]
        ),
        "DeviceGetUUID": lambda card: card.uuid,
        "DeviceGetName": lambda card: "NVIDIA H100 80GB HBM3",
        "DeviceGetMemoryInfo": memory,
        "DeviceGetMigMode": lambda card: (
            fail(pynvml.NVML_ERROR_NOT_SUPPORTED) if card.slices is None else [1, 1]
        ),
        "DeviceGetMaxMigDeviceCount": lambda card: len(card.slices),
        "DeviceGetMigDeviceHandleByIndex": lambda card, i: (
            card.slices[i] or fail(pynvml.NVML_ERROR_NOT_FOUND)
        ),
        "DeviceGetGpuInstanceId": lambda card: card.instance,
        "DeviceGetComputeInstanceId": lambda card: 0,
    }
    for name, function in functions.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", function)
    # Set first, so that what `confine` writes is undone too.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    if visible is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
