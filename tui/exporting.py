"""Actions that take a result away."""

from srtui.tui.desk import Action

EXPORTING: tuple[Action, ...] = ()
