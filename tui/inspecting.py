"""The data pane: how the file was read."""

from srtui.tui.data_page import data_page
from srtui.tui.desk import Action, Desk
from srtui.tui.dialogs import Page

_MOST_COLUMNS = 100  # more would keep the key waiting


def _show_data(desk: Desk) -> None:
    work = desk.snapshot.work
    desk.ask(Page(data_page(work.table, work.aim, _MOST_COLUMNS)))


INSPECTING = (
    Action(
        "D",
        "Show how the data was read",
        "Show how the file was read: its columns, and the lines and rows left out.",
        _show_data,
    ),
)
