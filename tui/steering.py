"""Changes to what the plots show. Each returns a remark, which says why if nothing changed."""

from collections.abc import Callable

import numpy as np

from srtui.tui.scene import Scene, View, worst_rows
from srtui.tui.views import ERROR, PINNED, SIZE, front_chart

type Change = Callable[[Scene], str]

_NO_FIT = "There is no fit to show yet."
_VIEWS: dict[View, str] = {
    "fit": "the fit and its residuals",
    "front": "the front of error against size",
    "residuals": "the residuals and their histogram",
    "slice": "a slice along one input",
}
_PAN = 0.25  # of the window


def turn_view(step: int, scene: Scene) -> str:
    if scene.candidate is None:
        return _NO_FIT
    look, has_several = scene.look, len(scene.problem.inputs) > 1
    views = [view for view in _VIEWS if view != "slice" or has_several]
    place = (views.index(look.view) + step) % len(views)
    look.view = views[place]
    hint = " Press h for the next input." * (has_several and look.view in ("residuals", "slice"))
    return f"View {place + 1} of {len(views)}: {_VIEWS[look.view]}.{hint}"


def turn_input(scene: Scene) -> str:
    look, count = scene.look, len(scene.problem.inputs)
    if count == 1:
        return f"{scene.input.symbol} is the only input."
    if scene.is_against_observed:
        look.view = "slice"
    else:
        look.along = (look.along + 1) % count
    return f"Along {scene.input.symbol}, input {look.along + 1} of {count}."


def hold_at_picked(scene: Scene) -> str:
    look = scene.look
    if len(scene.problem.inputs) == 1:
        return f"{scene.input.symbol} is the only input, so there is none to hold."
    if scene.candidate is None:
        return _NO_FIT
    if look.picked is None and look.held is None:
        return "Pick a row first, with the left and right arrows."
    look.view, look.held = "slice", None if look.held == look.picked else look.picked
    where = "their medians" if look.held is None else "the picked row's values"
    return f"The other inputs are held at {where}."


def pin(scene: Scene) -> str:
    if scene.candidate is None:
        return _NO_FIT
    if scene.look.pinned:
        scene.look.pinned = None
        return "Unpinned."
    scene.look.pinned = scene.candidate
    return f"Pinned. Move to another candidate, and this one stays as {PINNED}. Press c to unpin."


def switch_log(is_upright: bool, scene: Scene) -> str:
    look = scene.look
    if look.view == "front" and scene.candidate:
        chart = front_chart(scene)
        name, axis = (ERROR, chart.y) if is_upright else (SIZE, chart.x)
        look.logs[name] = not axis.is_log
        return ""
    if look.view == "residuals" and is_upright:
        return "Residuals have both signs, so their axis cannot be logarithmic."
    column = scene.problem.target if is_upright else scene.across
    if column.values.max() <= 0:
        return f"{column.symbol} is never above zero, so its axis cannot be logarithmic."
    look.logs[column.symbol] = not scene.whole(column).is_log
    look.windows.pop(column.symbol, None)
    return ""


def zoom(factor: float, scene: Scene) -> str:
    """In on the picked row, if that is in view."""
    centre, picked = 0.5, scene.look.picked
    if factor < 1 and picked is not None and picked in scene.rows:
        place = float(scene.x.place(scene.across.values[[picked]])[0])
        centre = min(max(place, factor / 2), 1 - factor / 2)
    return _move(scene, centre - factor / 2, centre + factor / 2)


def pan(direction: int, scene: Scene) -> str:
    return _move(scene, direction * _PAN, 1 + direction * _PAN)


def _move(scene: Scene, start: float, end: float) -> str:
    window, whole, symbol = scene.x.part(start, end), scene.whole(scene.across), scene.across.symbol
    if window is None:
        return "The axis can go no further."
    scene.look.windows[symbol] = window
    if np.allclose(whole.place(window.grid(2)), [0, 1], atol=1e-6):
        del scene.look.windows[symbol]
        return ""
    return "Press 0 to go back to the data's range."


def reset(scene: Scene) -> str:
    look = scene.look
    look.logs.clear()
    look.windows.clear()
    look.picked = look.held = None
    return ""


def step_row(step: int, scene: Scene) -> str:
    rows, look = scene.rows.tolist(), scene.look
    if not rows:
        return "No row is in view. Press 0 to go back to the data's range."
    if look.picked not in rows:
        look.picked = rows[0 if step > 0 else -1]
    elif 0 <= (place := rows.index(look.picked) + step) < len(rows):
        look.picked = rows[place]
    else:
        return f"That is the {'last' if step > 0 else 'first'} row in view."
    return ""


def pick_worst(scene: Scene) -> str:
    """Of all the problem's rows. Done again at once, it goes on to the next worst."""
    if scene.candidate is None:
        return _NO_FIT
    look, worst = scene.look, worst_rows(scene.problem, scene.candidate)
    done = len(look.worst)
    goes_on = look.worst == worst[:done] and look.worst[-1:] == [look.picked] and done < len(worst)
    look.worst = worst[: done + 1 if goes_on else 1]
    look.picked = look.worst[-1]
    if not scene.x.holds(scene.across.values[[look.picked]])[0]:
        look.windows.pop(scene.across.symbol, None)
    rank = (
        f"Number {len(look.worst)} among the worst residuals" if goes_on else "The worst residual"
    )
    return f"{rank}. Press W for the next."
