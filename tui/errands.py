"""Slow steps that must not hold up the keys."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from srtui.engine.errors import cause_of
from srtui.tui.desk import Desk


def run_errand[Result](
    desk: Desk, doing: str, step: Callable[[], Result], then: Callable[[Result], None]
) -> None:
    """On a thread, but not one of asyncio's, which quitting would wait for."""
    outcome: Future[Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(step())
        except Exception as error:
            outcome.set_exception(error)

    async def report() -> None:
        try:
            result = await asyncio.wrap_future(outcome)
        except Exception as error:  # a library's failure must not end the search
            desk.messages.remark("")
            desk.messages.notice(f"Not done: {cause_of(error)}")
        else:
            desk.messages.remark("")
            then(result)

    outcome.set_running_or_notify_cancel()
    desk.messages.dismiss_notice()
    desk.messages.remark(doing)
    threading.Thread(target=work, daemon=True).start()
    desk.messages.run_worker(report())
