"""The app: it draws a run's events, and turns keys into its commands."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.command import SimpleCommand
from textual.containers import Container, Vertical
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Footer

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.errors import SrtuiError
from srtui.engine.run import events
from srtui.engine.run.events import Command, Event, Snapshot
from srtui.engine.wording import ending_in_words
from srtui.sessions.saving import Standing
from srtui.sessions.shelf import Shelved
from srtui.tui.actions import ACTIONS
from srtui.tui.appearance import AdaptedApp
from srtui.tui.candidates import Candidates
from srtui.tui.desk import Keeper
from srtui.tui.detail import Detail
from srtui.tui.dialogs import Choice, Page
from srtui.tui.help import help_page, key_in_words
from srtui.tui.keeping import offer_refit
from srtui.tui.listing import Listing
from srtui.tui.messages import Messages
from srtui.tui.pacing import Pacer
from srtui.tui.plots import Plots
from srtui.tui.status import Banner, Heading, Status
from srtui.tui.suggestions import Suggestions

_STOPPED = "Stopped: "
_IN_FOOTER = {"a": "accept", "r": "reject", "u": "undo", "n": "formula", "v": "view"}


class Driven(Protocol):
    def send(self, command: Command) -> None: ...


# Starts the run, on an earlier session's file if one is given.
type Begin = Callable[[Path | None, Callable[[Event | Standing], None]], Driven]


class Heard(Message):
    def __init__(self, event: Event | Standing) -> None:
        super().__init__()
        self.event = event


class SrtuiApp(AdaptedApp):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(action.key, f"act({number})", label or "", show=bool(label))
            for number, action in enumerate(ACTIONS)
            if action.key and action.key != "space"
            for label in [_IN_FOOTER.get(action.key)]
        ),
        Binding("space", "pause", "pause"),
        Binding("space", "go_on", "go on"),
        Binding("colon", "palette", "more"),
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(
        self,
        opening: Snapshot,
        begin: Begin,
        earlier: Sequence[Shelved] = (),
        ascii: bool = False,
        keeper: Keeper | None = None,
    ) -> None:
        super().__init__(ascii)
        self.animation_level = "none"
        self.snapshot = opening
        self._begin, self._earlier = begin, earlier
        self.keeper, self._banner = keeper, Banner()
        self.standing: Standing | None = None
        self._driven: Driven | None = None
        self._heading, self.plots, self._status = Heading(), Plots(), Status()
        self.candidates, self._detail = Candidates(self._show_selected), Detail()
        self._suggestions = Suggestions(self._show_selected)
        self._list: Candidates = self.candidates  # the one with the cursor
        self.messages = Messages()
        self.last_formula = ""
        self._pacer = Pacer(self._show, self.set_timer)

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._banner
        with Container(id="panes"):
            yield self.plots
            with Vertical(id="results"):
                yield self.candidates
                yield self._suggestions
                yield self._detail
        yield self.messages
        yield self._status
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._focus_on(self.candidates)
        self.messages.notice(*self.snapshot.work.table.notes)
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
            self.messages.notice(str(error))
            self._offer_earlier_work()
        else:
            offer_refit(self)

    def _hear(self, event: Event | Standing) -> None:
        """Called on the run's thread, which outlives the app's event loop."""
        with suppress(RuntimeError):
            self.post_message(Heard(event))

    def on_heard(self, message: Heard) -> None:
        if not self.screen_stack:  # the run may outlast the screen by a moment
            return
        match event := message.event:
            case Snapshot():
                self._pacer.offer(event)
            case Standing():
                self.standing = self._status.standing = event
                self._banner.show(event)
                self._status.redraw()
                self.screen_stack[0].refresh_bindings()
            case events.Note(text, is_problem):
                (self.messages.notice if is_problem else self.messages.remark)(text)
            case events.Judged(_, candidate, verdict):
                self.messages.remark(
                    f"{(verdict or 'cleared the verdict on').capitalize()} {candidate.text}"
                )
            case events.Question(source, text):
                # No comes first, since a key meant for the list may land here.
                dialog = Choice(text, [["No"], ["Yes"]], "no")
                self.push_screen(
                    dialog, lambda choice: self.send(events.Reply(source, choice == 1))
                )

    def _show(self, snapshot: Snapshot) -> None:
        if not self.screen_stack:  # the run may outlast the screen by a moment
            return
        before, self.snapshot = self.snapshot, snapshot
        if snapshot.state != before.state:
            self.screen_stack[0].refresh_bindings()
            if snapshot.has_ended:
                onward = " Press space to go on." if snapshot.can_go_on else ""
                self.messages.remark(f"{_STOPPED}{ending_in_words(snapshot)}.{onward}")
            else:  # the key that set it going again may have said why
                self.messages.retract(_STOPPED)
        self._heading.show(snapshot)
        self._status.show(snapshot)
        self.candidates.show(snapshot)
        had_suggestions = bool(self._suggestions.rows)
        self._suggestions.show(snapshot)
        is_of_use = bool(self._suggestions.rows) or "botfip" in snapshot.activities
        self._suggestions.set_class(is_of_use, "-of-use")
        if self._suggestions.rows and not (had_suggestions or self._suggestions.size.height):
            self.messages.remark_if_quiet("Botfip has suggestions. Press b to see them.")
        self._show_selected()

    def _show_selected(self) -> None:
        if isinstance(focused := self.screen_stack[0].focused, Candidates):
            self._turn_to(focused)  # a click or tab moves the focus too
        selected = self.selected or self.candidates.selected
        rank = self.snapshot.shown.index(selected) + 1 if selected else 0
        self.plots.show(self.snapshot.problem, selected, self.snapshot.front)
        self._detail.show(self.snapshot, selected, rank)

    @property
    def selected(self) -> Candidate | None:
        return self._list.selected

    def propose(self, proposal: Proposal) -> None:
        self.candidates.go_to(proposal.key)
        self.list_as(replace(self.candidates.listing, query=""))
        self.send(events.Propose(proposal, self.snapshot.problem.revision))

    def list_as(self, listing: Listing) -> None:
        self.candidates.listing = listing
        self._focus_on(self.candidates)

    def swap_lists(self) -> None:
        self._focus_on(self.candidates if self._list is self._suggestions else self._suggestions)

    def _focus_on(self, chosen: Candidates) -> None:
        self._turn_to(chosen)
        self.screen_stack[0].set_focus(chosen)
        self._show(self.snapshot)

    def _turn_to(self, chosen: Candidates) -> None:
        self._list = chosen
        for one in (self.candidates, self._suggestions):
            if one.is_active != (one is chosen):
                one.is_active = one is chosen
                one.set_class(not one.is_active, "-inactive")
                one.redraw()

    def ask(self, dialog: Screen[Any], answered: Callable[[Any], None] | None = None) -> None:
        self.push_screen(dialog, answered)

    def send(self, command: Command) -> None:
        self.messages.dismiss_notice()
        self._pacer.hurry()
        if self._driven:
            self._driven.send(command)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.standing and self.standing.watching is not None:
            return action not in ("pause", "go_on")
        is_running = self.snapshot.state == "running"
        return {"pause": is_running, "go_on": self.snapshot.can_go_on and not is_running}.get(
            action, True
        )

    def action_act(self, number: int) -> None:
        ACTIONS[number].run(self)

    def action_pause(self) -> None:
        self.send(events.PauseOrGoOn())

    def action_go_on(self) -> None:
        self.send(events.PauseOrGoOn())

    def action_palette(self) -> None:
        commands = [
            SimpleCommand(
                f"{action.title} ({key_in_words(action.key)})" if action.key else action.title,
                partial(action.run, self),
                action.meaning,
            )
            for action in ACTIONS
        ]
        self.search_commands(commands, "Type to find an action")

    def action_help(self) -> None:
        self.push_screen(Page(help_page(self.messages.history)))
