"""The lines under the plots, for what a title has no room to say."""

from collections.abc import Mapping

import numpy as np
from rich.text import Text

from srtui.engine.misses import Misses
from srtui.engine.text import printable
from srtui.tui.appearance import spelled_out
from srtui.tui.scene import Scene
from srtui.tui.views import PICKED, PICKED_STYLE, PINNED, PINNED_STYLE

_MOST_INPUTS = 20


def captions(scene: Scene) -> list[Text]:
    lines, look = [], scene.look
    if look.view == "slice" and scene.candidate:
        where = "median" if look.held is None else f"row {_number(scene, look.held)}"
        lines.append(Text(f"rows adjusted by the fit to {_listed(scene.held)} ({where})"))
    if look.pinned:
        about = f" pinned, error {look.pinned.error:.4g}: {printable(look.pinned.text)}"
        lines.append(Text.assemble((PINNED, PINNED_STYLE), about))
    if look.picked is not None:
        lines.append(Text.assemble((PICKED, PICKED_STYLE), spelled_out(_row(scene, look.picked))))
    return lines


def _row(scene: Scene, row: int) -> str:
    one = scene.problem.on_rows(np.array([row]))
    observed, misses = one.target.values[0], Misses(one, scene.candidate)
    others = {symbol: values[0] for symbol, values in one.columns.items()}
    shown = {scene.input.symbol: others.pop(scene.input.symbol), one.target.symbol: observed}
    text = f" row {_number(scene, row)}: {_listed(shown)}"
    if one.aim.loss == "weighted":
        text += f" ± {1 / one.weights[0]:.2g}"
    if scene.candidate:
        text += f", fit {misses.predicted[0]:.5g}, {misses.name} {misses.residuals[0]:+.3g}"
    # The other inputs come last, since the line may be cut.
    return f"{text}; {_listed(others)}" if others else text


def _number(scene: Scene, row: int) -> str:
    """As a person counts the table's rows."""
    return f"{np.flatnonzero(scene.problem.mask)[row] + 1:,}"


def _listed(values: Mapping[str, float]) -> str:
    pairs = list(values.items())[:_MOST_INPUTS]
    return printable(", ".join(f"{symbol} = {value:.6g}" for symbol, value in pairs))
