import os
import subprocess
import sys

import pynvml
import pytest

from srtui.engine.errors import SrtuiError
from srtui.models.language.gpus import Gpu, check_wish, confine, visible_gpus
from tests.models.fake_nvml import GB, Card, install

THREE = [Card("GPU-aa1", 10), Card("GPU-aa2", 40), Card("GPU-b", 30)]
SLICED = [
    Card("GPU-a", 5),
    Card("GPU-m", 0, [None, Card("MIG-x1", 9, instance=3), Card("MIG-y2", 20, instance=5)]),
]


@pytest.mark.parametrize(
    ("cards", "visible", "uuids"),
    [
        (THREE, None, "GPU-aa1 GPU-aa2 GPU-b"),
        (THREE, "", ""),
        (THREE, "2, 0", "GPU-b GPU-aa1"),
        (THREE, "0,2,-1,1", "GPU-aa1 GPU-b"),
        (THREE, "1,7,0", "GPU-aa2"),
        (THREE, "1gpu2,2ampere", "GPU-aa2 GPU-b"),
        (THREE, "1,1", ""),
        (THREE, "NoDevFiles", ""),
        (THREE, "GPU-b,GPU-aa2", "GPU-b GPU-aa2"),
        (THREE, "GPU-b,GPU-aa,GPU-aa1", "GPU-b"),
        (SLICED, None, "GPU-a MIG-x1 MIG-y2"),
        (SLICED, "MIG-y", "MIG-y2"),
        (SLICED, "MIG-GPU-m/5/0", "MIG-y2"),
        (SLICED, "1", "MIG-x1"),
        ([Card("GPU-a", 1, is_lost=True), Card("GPU-b", 1)], "1", "GPU-b"),
    ],
)
def test_gpus_are_those_that_cuda_would_show(monkeypatch, cards, visible, uuids):
    install(monkeypatch, cards, visible)
    assert [(gpu.number, gpu.uuid) for gpu in visible_gpus()] == list(enumerate(uuids.split()))


def test_a_gpu_has_its_own_memory_or_the_machines(monkeypatch):
    install(monkeypatch, [Card("GPU-a", 7), Card("GPU-b", None)])
    own, shared = visible_gpus()
    assert own == Gpu(0, "GPU-a", "NVIDIA H100 80GB HBM3", 7 * GB, 80 * GB)
    assert 0 < shared.free_bytes <= shared.total_bytes


@pytest.mark.parametrize(
    ("cards", "visible", "wish", "needed", "chosen"),
    [
        (THREE, None, None, 5, "GPU-aa2"),
        (THREE, None, "auto", 41, "GPU-aa2,GPU-b"),
        (THREE, None, "cuda", 80, "GPU-aa2,GPU-b,GPU-aa1"),
        (THREE, None, None, 81, ""),
        (THREE, None, "cpu", 0, ""),
        (THREE, "0,2", None, 5, "GPU-b"),
        (THREE, "2,0", "cuda:1", 5, "GPU-aa1"),
        (THREE, None, "2,0", 5, "GPU-b,GPU-aa1"),
        (SLICED, None, None, 15, "MIG-y2"),
        (SLICED, None, None, 21, ""),
    ],
)
def test_the_process_is_confined_to_the_choice(monkeypatch, cards, visible, wish, needed, chosen):
    install(monkeypatch, cards, visible)
    assert ",".join(gpu.uuid for gpu in confine(wish, needed * GB)) == chosen
    assert os.environ["CUDA_VISIBLE_DEVICES"] == chosen


@pytest.mark.parametrize(
    ("cards", "visible", "wish", "needed", "cause"),
    [
        (THREE, None, "3", 1, "no GPU 3; counting from 0, this machine has 0, 1, 2"),
        (THREE, "2", "2", 1, "no GPU 2; counting from 0, CUDA_VISIBLE_DEVICES leaves 0$"),
        (THREE, "", "cuda", 1, "CUDA_VISIBLE_DEVICES='' hides every GPU"),
        (THREE, None, "0", 11, "needs 11.0 GB.* 10.0 GB on GPU 0$"),
        (THREE, None, "cuda", 81, "needs 81.0 GB.* 30.0 GB on GPU 2$"),
        (SLICED, None, "1,2", 1, "MIG"),
        ([], None, "0", 1, "offers no GPU"),
    ],
)
def test_a_wish_that_cannot_be_met_says_why(monkeypatch, cards, visible, wish, needed, cause):
    install(monkeypatch, cards, visible)
    with pytest.raises(SrtuiError, match=cause):
        confine(wish, needed * GB)
    assert os.environ.get("CUDA_VISIBLE_DEVICES") == visible


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, "no NVIDIA driver"),
        (pynvml.NVML_ERROR_DRIVER_NOT_LOADED, "does not work: Driver Not Loaded"),
    ],
)
def test_without_a_driver_there_is_only_the_cpu(monkeypatch, failure, cause):
    install(monkeypatch, THREE, failure=failure)
    assert visible_gpus() == confine(None, GB) == []
    assert "CUDA_VISIBLE_DEVICES" not in os.environ
    with pytest.raises(SrtuiError, match=cause):
        confine("cuda", GB)


@pytest.mark.parametrize("text", ["", "gpu", "-1", "cuda:", "0,", "0,cpu", "1,1", "1.5", "²"])
def test_a_wish_of_no_known_form_is_refused(text):
    with pytest.raises(SrtuiError, match=f"'{text}'"):
        check_wish(text)


def test_looking_for_gpus_and_models_loads_no_backend():
    code = (
        "import sys; from srtui.models.language import at_hand, gpus;"
        "gpus.confine(None, 1); at_hand.models_at_hand();"
        "sys.exit(bool({'torch', 'transformers', 'llama_cpp'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
