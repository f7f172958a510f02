import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from srtui.tui.appearance import switch_ascii, to_ascii
from tests.support import csv_text, noisy_power_law
from tests.terminal import Terminal
from tests.tui.showing import screen, showing, snapshot_of, until

DATA = noisy_power_law()


@given(st.text(st.characters(categories=("L", "N", "P", "Sm", "So", "Zs"))))
def test_stand_ins_are_ascii_and_as_wide(text):
    assert to_ascii(text).isascii()
    assert len(to_ascii(text)) == sum(map(cell_len, text))


def test_names_and_errors_stay_legible():
    assert to_ascii("Δt = 1.5 ± 0.2 µé, R²") == "Dt = 1.5+/-0.2 me, R2"


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_ascii_mode_covers_every_view_and_dialog_with_no_unknown_sign(size):
    snapshot = snapshot_of(DATA | {"y_err": DATA["x"]}, "a*sqrt(x/(x + 1))^b", "a/(x - 0.1)")
    async with showing(snapshot, size) as pilot:
        assert not screen(pilot.app).isascii()
        switch_ascii(pilot.app)
        for key in ("c", "j", "W", "-", "v", "v", "enter", "escape", "t"):
            await pilot.press(key)
            text = screen(pilot.app)
            assert text.isascii()
            assert "?" not in text.replace("? help", "").replace("target?", "")
        await pilot.press("escape")
        switch_ascii(pilot.app)
        await until(pilot, "●", "▸", "χ²")


@pytest.mark.parametrize(
    ("environment", "is_ascii"),
    [
        ({"LANG": "C.UTF-8"}, False),
        ({}, False),
        ({"LANG": "C"}, True),
        ({"LC_ALL": "C"}, True),
        ({"LANG": "C.UTF-8", "TERM": "linux"}, True),
    ],
)
def test_the_terminal_decides_by_default(environment, is_ascii):
    code = "from srtui.tui.appearance import needs_ascii; print(needs_ascii())"
    environment = environment | {"PYTHONPATH": ":".join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str(is_ascii)


def test_a_plain_terminal_gets_no_colour_no_wide_sign_and_nothing_while_idle(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    (data := tmp_path / "data.csv").write_text(csv_text(DATA))
    arguments = data, "--formula", "a*x^b", "--time", 0, "--model", "none", "--ascii"
    with Terminal(*arguments) as terminal:
        terminal.wait_for("stopped", "Stopped", ">*")
        while terminal.read(1):
            pass
        terminal.press("t")
        output = terminal.receive(60)
        while more := terminal.receive(2):
            output += more
    assert output.isascii()
    codes = {code for run in re.findall(rb"\x1b\[([\d;]*)m", output) for code in run.split(b";")}
    # Only plain, bold, dim, underlined and reversed text, in the default colours.
    assert re.search(rb"\x1b\[(\d+;)*4(;\d+)*my", output), "the dialog's cursor must show"
    assert codes <= {b"0", b"1", b"2", b"4", b"7", b"39", b"49"}
