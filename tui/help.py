"""The help page."""

from collections.abc import Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text

_KEYS = (
    ("↑ ↓  j k", "Move. The cursor follows the answer (★) until you move it."),
    ("g  home", "Go to the answer, and follow it again."),
    ("a", "Accept: it becomes the answer, and the search and model build on it."),
    ("r", "Reject: its repeats are hidden, and the search and model avoid it."),
    ("u", "Undo the last verdict. a or r a second time also clears one."),
    ("f", "Fit the same form with its round numbers set free."),
    ("v", "Swap the residuals for the front of error against size."),
    ("enter", "Show the candidate in full."),
    ("t", "Choose another target. The work on each target is kept."),
    ("space", "Pause, or go on after a pause or a stop."),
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
