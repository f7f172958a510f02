"""Actions on the session file."""

from srtui.tui.desk import Action

KEEPING: tuple[Action, ...] = ()
