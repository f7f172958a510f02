"""Actions that change what the plots show."""

from srtui.tui.desk import Action

VIEWING = (
    Action(
        "v",
        "Next view",
        "Swap the residuals for the front of error against size.",
        lambda desk: desk.plots.swap_lower(),
    ),
)
