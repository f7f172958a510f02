from contextlib import asynccontextmanager

import pytest

from srtui.launch import Launch
from srtui.options import Options
from tests.tui.showing import LAW


@pytest.fixture
def opened(tmp_path):
    @asynccontextmanager
    async def opened(text=LAW, size=(80, 24), **options):
        (tmp_path / "data.csv").write_text(text)
        launch = Launch(
            Options(tmp_path / "data.csv", **{"sources": ("search",), "iterations": 0} | options)
        )
        try:
            async with launch.app.run_test(size=size) as pilot:
                yield pilot
        finally:
            launch.finish()

    return opened
