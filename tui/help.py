"""The help page."""

from collections.abc import Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text

from srtui.tui.actions import SUBJECTS

_ARROWS = {"left": "←", "right": "→"}
_MOVING = (
    ("↑ ↓ j k", "Move. The cursor follows the answer (★) until you move it."),
    ("g", "Go to the answer, and follow it again."),
    (":", "Find any action by name. A few have no key."),
    ("q", "Save, print the answer and quit."),
)
_RANKING = (
    "The list weighs error against size, so a longer formula leads only if it fits clearly better."
    " Source llm is the language model, botfip the model that reads a picture of the data, search"
    " the built-in search, and user your own. ! marks a formula whose units cannot agree."
)


def key_in_words(key: str) -> str:
    return _ARROWS.get(key, key)


def help_page(messages: Sequence[str]) -> Group:
    keys = Table.grid(padding=(0, 2))
    for key, meaning in _MOVING:
        keys.add_row(Text(key, "bold"), Text(meaning))
    for subject, actions in SUBJECTS.items():
        keys.add_row()
        keys.add_row(None, Text(subject, "bold underline"))
        for action in actions:
            if action.key:
                keys.add_row(Text(key_in_words(action.key), "bold"), Text(action.meaning))
    log = [Text("Messages", "bold"), *map(Text, messages), Text()] if messages else []
    return Group(*log, keys, Text(f"\n{_RANKING}"))
