import re
from pathlib import Path

from tests.manual.pages import CHECKOUT
from tests.terminal import Terminal

TYPED = {"enter": "\r", "escape": "\x1b"}
# The first cell of each row of the tutorial's tables, and what then shows.
STEPS = [
    ("`j`", "─ 2 of"),
    ("`g`", "─ 1 of"),
    ("`enter`", "esc close"),
    ("`escape`", "size source verdict"),
    ("`v`", "against size"),
    ("`V`", "residual against t"),
    ("`r`", "Rejected"),
    ("`u`", "Cleared the verdict"),
    ("`n`", "esc cancel"),
    ("`room + excess*exp(-t/tau)` `enter`", "exp(-t/18."),
    ("`a`", "Accepted"),
    ("`x`", "Figure, as PNG"),
    ("`enter`", "s save to a file"),
    ("`s`", "Saved cooling_fit.tex"),
    ("`q`", "Resume with"),
]


def test_the_tutorials_keys_lead_to_an_exported_law(tmp_path, monkeypatch):
    page = (CHECKOUT / "docs" / "tutorial.md").read_text("utf-8")
    assert re.findall(r"^\| (`.*?`) \|", page, re.MULTILINE) == [keys for keys, _ in STEPS]
    monkeypatch.chdir(tmp_path)
    with Terminal("demo", "--sources", "search", "--iterations", 1) as terminal:
        terminal.wait_for("Stopped", "exp(")
        for keys, shown in STEPS:
            for key in re.findall("`(.*?)`", keys):
                terminal.press(TYPED.get(key, key))
            terminal.wait_for(shown)
        assert terminal.process.wait() == 0
    assert "e^{-t/18." in Path("cooling_fit.tex").read_text()
