import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """Sessions go to a folder of the test's own. Compiled kernels and models stay cached."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user-configuration"))


@pytest.fixture(scope="session", autouse=True)
def compiled_fitter():
    """So that no test's wait for a worker includes the compiling."""
    from srtui.engine.fit.precompile import precompile

    precompile()


@pytest.fixture(scope="session")
def model_folder():
    from srtui.models.language.catalogue import CPU_MODEL
    from srtui.models.language.download import fetch
    from tests.support import RecordingHost

    return fetch(CPU_MODEL, RecordingHost())


@pytest.fixture(scope="session")
def gguf_file(model_folder, tmp_path_factory):
    """The real model, quantised and in three parts."""
    from tests.gguf_conversion import convert

    path = tmp_path_factory.mktemp("gguf") / "smol.gguf"
    return convert(model_folder, path, quantised=True, tensors_per_part=100)
