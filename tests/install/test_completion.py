import pytest
from click.shell_completion import BashComplete

from srtui.cli import main


@pytest.fixture(autouse=True)
def folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data.csv", ".hidden"):
        (tmp_path / name).touch()


def offered(line):
    *before, last = line.split(" ")
    items = BashComplete(main, {}, "srtui", "_SRTUI_COMPLETE").get_completions(before, last)
    return ["FILES" if item.type == "file" else item.value for item in items]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("d", ["demo", "doctor", "data.csv"]),
        ("da", ["FILES"]),
        ("../", ["FILES"]),
        ("fit ", ["FILES"]),
        ("data.csv --tar", ["--target"]),
        ("data.csv --loss r", ["relative", "robust"]),
        ("demo r", ["ripples"]),
        ("export work.json --to p", ["png", "pdf", "predictions"]),
        ("botfip t", ["train"]),
    ],
)
def test_tab_completes(line, words):
    assert offered(line) == words


def test_with_nothing_typed_it_offers_commands_and_visible_files():
    words = set(offered(""))
    assert {"fit", "data.csv"} <= words and not {"app", ".hidden"} & words
