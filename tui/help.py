"""The help page."""

from collections.abc import Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text

from srtui.tui.actions import ACTIONS

_KEYS = (
    ("↑ ↓  j k", "Move. The cursor follows the answer (★) until you move it."),
    ("g  home", "Go to the answer, and follow it again."),
    *((action.key, action.meaning) for action in ACTIONS if action.key),
    ("q", "Save, print the answer and quit."),
)
_RANKING = (
    "The list weighs error against size, so a longer formula leads only if it fits clearly better."
    " Source llm is the language model, search the built-in search, and user your own."
)


def help_page(messages: Sequence[str]) -> Group:
    keys = Table.grid(padding=(0, 2))
    for key, meaning in _KEYS:
        keys.add_row(Text(key, "bold"), Text(meaning))
    log = [Text("\nMessages", "bold"), *map(Text, messages)] if messages else []
    return Group(keys, Text(f"\n{_RANKING}"), *log)
