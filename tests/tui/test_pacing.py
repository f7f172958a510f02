from dataclasses import replace
from unittest.mock import Mock

from srtui.tui.lines import LinesWidget
from srtui.tui.pacing import Pacer
from tests.support import noisy_power_law
from tests.tui.showing import showing, snapshot_of, until


def test_after_a_large_repaint_only_the_latest_snapshot_is_shown_unless_one_is_awaited():
    first = snapshot_of(noisy_power_law())
    shown, set_timer = [], Mock()

    def show(snapshot):
        shown.append(snapshot)
        LinesWidget.bytes_sent += 20_000

    pacer = Pacer(show, set_timer, clock=lambda: 0.0)
    second, third, fourth = (replace(first) for _ in range(3))
    for snapshot in (first, second, third):
        pacer.offer(snapshot)
    assert shown == [first]
    set_timer.assert_called_once()
    seconds, release = set_timer.call_args.args
    release()
    assert (seconds, shown) == (2, [first, third])

    pacer.offer(ended := replace(first, state="spent"))
    assert shown[-1] is ended
    pacer.hurry()
    pacer.offer(awaited := replace(fourth, state="spent"))
    assert shown[-1] is awaited


async def test_a_snapshot_that_had_to_wait_reaches_the_screen():
    full = snapshot_of(noisy_power_law(), "a*x^b", "k*x")
    async with showing(replace(full, shown=(), answer=None), (160, 48)) as pilot:
        pilot.app._hear(replace(full, shown=full.shown[:1]))
        pilot.app._hear(full)
        await until(pilot, "1 of 2")
        await pilot.press("j")
        await until(pilot, "2 of 2")
