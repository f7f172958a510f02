"""The app: it draws a run's events, and turns keys into its commands."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Protocol

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.message import Message
from textual.widgets import Footer

from srtui.engine.aiming import choose_aim
from srtui.engine.candidate import Verdict
from srtui.engine.errors import SrtuiError
from srtui.engine.run import events
from srtui.engine.run.events import Command, Event, Snapshot
from srtui.engine.search.freeing import freed
from srtui.engine.wording import ending_in_words
from srtui.sessions.shelf import Shelved
from srtui.tui.candidates import Candidates
from srtui.tui.detail import Detail, described
from srtui.tui.dialogs import Choice, Page
from srtui.tui.help import help_page
from srtui.tui.messages import Messages
from srtui.tui.plots import Plots
from srtui.tui.status import Heading, Status


class Driven(Protocol):
    def send(self, command: Command) -> None: ...


# Starts the run, on an earlier session's file if one is given.
Begin = Callable[[Path | None, Callable[[Event], None]], Driven]


class Heard(Message):
    def __init__(self, event: Event) -> None:
        super().__init__()
        self.event = event


class SrtuiApp(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "judge('accepted')", "accept"),
        Binding("r", "judge('rejected')", "reject"),
        Binding("u", "undo", "undo"),
        Binding("space", "pause", "pause"),
        Binding("space", "go_on", "go on"),
        Binding("f", "free", show=False),
        Binding("v", "view", "front"),
        Binding("t", "target", "target"),
        Binding("enter", "detail", show=False),
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, opening: Snapshot, begin: Begin, earlier: Sequence[Shelved] = ()) -> None:
        super().__init__()
        self.animation_level = "none"
        self.snapshot = opening
        self._begin, self._earlier = begin, earlier
        self._driven: Driven | None = None
        self._heading, self._plots, self._status = Heading(), Plots(), Status()
        self._candidates, self._detail = Candidates(self._show_selected), Detail()
        self._messages = Messages()

    def compose(self) -> ComposeResult:
        yield self._heading
        with Container(id="panes"):
            yield self._plots
            with Vertical(id="results"):
                yield self._candidates
                yield self._detail
        yield self._messages
        yield self._status
        yield Footer()

    def on_mount(self) -> None:
        self._show(self.snapshot)
        self._messages.notice(*self.snapshot.work.table.notes)
        self.call_after_refresh(self._offer_earlier_work)

    def _offer_earlier_work(self) -> None:
        if not self._earlier:
            self._start(None)
            return
        choices = [(f"Resume {s.description[0]}", s.description[1]) for s in self._earlier]
        dialog = Choice(
            "There is earlier work on this data.", [*choices, ["Start afresh"]], "afresh"
        )
        self.push_screen(dialog, self._start)

    def _start(self, choice: int | None) -> None:
        resumes = choice is not None and choice < len(self._earlier)
        try:
            path = self._earlier[choice or 0].path if resumes else None
            self._driven = self._begin(path, self._hear)
        except SrtuiError as error:
            self._messages.notice(str(error))
            self._offer_earlier_work()

    def _hear(self, event: Event) -> None:
        """Called on the run's thread, which outlives the app's event loop."""
        with suppress(RuntimeError):
            self.post_message(Heard(event))

    def on_heard(self, message: Heard) -> None:
        match event := message.event:
            case Snapshot():
                self._show(event)
            case events.Note(text, is_problem):
                (self._messages.notice if is_problem else self._messages.remark)(text)
            case events.Judged(_, candidate, verdict):
                self._messages.remark(
                    f"{(verdict or 'cleared the verdict on').capitalize()} {candidate.text}"
                )
            case events.Question(source, text):
                # No comes first, since a key meant for the list may land here.
                dialog = Choice(text, [["No"], ["Yes"]], "no")
                self.push_screen(
                    dialog, lambda choice: self._send(events.Reply(source, choice == 1))
                )

    def _show(self, snapshot: Snapshot) -> None:
        before, self.snapshot = self.snapshot, snapshot
        if snapshot.state != before.state:
            self.screen_stack[0].refresh_bindings()
            if snapshot.has_ended:
                onward = " Press space to go on." if snapshot.can_go_on else ""
                self._messages.remark(f"Stopped: {ending_in_words(snapshot)}.{onward}")
            elif before.has_ended:
                self._messages.remark("")
        self._heading.show(snapshot)
        self._status.show(snapshot)
        self._candidates.show(snapshot)
        self._show_selected()

    def _show_selected(self) -> None:
        selected = self._candidates.selected
        self._plots.show(self.snapshot.problem, selected, self.snapshot.front)
        self._detail.show(self.snapshot, selected, self._candidates.position)

    def _send(self, command: Command) -> None:
        self._messages.dismiss_notice()
        if self._driven:
            self._driven.send(command)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_running = self.snapshot.state == "running"
        return {"pause": is_running, "go_on": self.snapshot.can_go_on and not is_running}.get(
            action, True
        )

    def action_judge(self, verdict: Verdict) -> None:
        if candidate := self._candidates.selected:
            is_repeat = self.snapshot.verdicts.get(candidate.key) == verdict
            revision = self.snapshot.problem.revision
            self._send(events.Judge(candidate.key, None if is_repeat else verdict, revision))

    def action_free(self) -> None:
        if candidate := self._candidates.selected:
            if proposal := freed(candidate, self.snapshot.problem):
                self._send(events.Propose(proposal, self.snapshot.problem.revision))
                self._candidates.go_to(proposal.key)
                self._messages.remark("The same form with its numbers free. Press g to go back.")
            else:
                self._messages.remark("Its numbers are all free already.")

    def action_view(self) -> None:
        self._plots.swap_lower()

    def action_undo(self) -> None:
        self._send(events.Undo())

    def action_pause(self) -> None:
        self._send(events.PauseOrGoOn())

    def action_go_on(self) -> None:
        self._send(events.PauseOrGoOn())

    def action_target(self) -> None:
        work = self.snapshot.work
        names = [column.name for column in work.table.numeric]

        def change(choice: int | None) -> None:
            if choice is None or names[choice] == work.aim.target:
                return
            studied = [aim for aim in work.studies if aim.target == names[choice]]
            try:
                aim = studied[-1] if studied else choose_aim(work.table, names[choice])
            except SrtuiError as error:
                self._messages.notice(f"The target stays: {error}")
            else:
                self._send(events.ChangeAim(aim))
                self._messages.remark("")

        current = names.index(work.aim.target) if work.aim.target in names else 0
        choices = [[name] for name in names]
        self.push_screen(Choice("Which column is the target?", choices, "cancel", current), change)

    def action_detail(self) -> None:
        if candidate := self._candidates.selected:
            self.push_screen(Page(described(self.snapshot, candidate)))

    def action_help(self) -> None:
        self.push_screen(Page(help_page(self._messages.history)))
