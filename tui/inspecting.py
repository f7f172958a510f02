"""The data pane: how the file was read."""

from srtui.tui.desk import Action

INSPECTING: tuple[Action, ...] = ()
