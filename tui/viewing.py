"""Actions that change what the plots show, and how the screen is drawn."""

from collections.abc import Callable
from functools import partial

from srtui.tui import steering
from srtui.tui.appearance import switch_ascii
from srtui.tui.desk import Action, Desk


def _steer(change: Callable[..., str], *arguments: object) -> Callable[[Desk], None]:
    return lambda desk: desk.messages.remark(desk.plots.steer(partial(change, *arguments)))


def _enlarge(desk: Desk) -> None:
    desk.plots.screen.toggle_class("-large-plots")


VIEWING = (
    Action(
        "v",
        "Next view",
        "Next view: the fit, error against size, residuals, a slice.",
        _steer(steering.turn_view, 1),
    ),
    Action("V", "Previous view", "The view before.", _steer(steering.turn_view, -1)),
    Action(
        "h",
        "Next input",
        "Put the next input on the horizontal axis.",
        _steer(steering.turn_input),
    ),
    Action(
        "c",
        "Compare",
        "Pin this candidate to compare it with others, or unpin.",
        _steer(steering.pin),
    ),
    Action("z", "Large plots", "Give the plots most of the screen, or give it back.", _enlarge),
    Action("+", "Zoom in", "Zoom in, on the picked row if any.", _steer(steering.zoom, 0.5)),
    Action("-", "Zoom out", "Zoom out, also past the data's range.", _steer(steering.zoom, 2.0)),
    Action("[", "Pan left", "Pan to the left.", _steer(steering.pan, -1)),
    Action("]", "Pan right", "Pan to the right.", _steer(steering.pan, 1)),
    Action(
        "X",
        "Log x axis",
        "Switch the horizontal axis between plain and logarithmic.",
        _steer(steering.switch_log, False),
    ),
    Action(
        "Y",
        "Log y axis",
        "Switch the vertical axis between plain and logarithmic.",
        _steer(steering.switch_log, True),
    ),
    Action(
        "0",
        "Reset the plots",
        "Reset the zoom, the axes and the picked row.",
        _steer(steering.reset),
    ),
    Action(
        "right",
        "Pick the next row",
        "Pick the next row on the plot, and show its values.",
        _steer(steering.step_row, 1),
    ),
    Action("left", "Pick the row before", "Pick the row before.", _steer(steering.step_row, -1)),
    Action(
        "W",
        "Pick the worst row",
        "Pick the row with the worst residual. Again, the next worst.",
        _steer(steering.pick_worst),
    ),
    Action(
        None,
        "Slice through the picked row",
        "Hold the other inputs at the picked row, or at medians.",
        _steer(steering.hold_at_picked),
    ),
    Action(
        None,
        "ASCII mode",
        "Draw with ASCII characters only, or with all again.",
        lambda desk: switch_ascii(desk.plots.app),
    ),
)
