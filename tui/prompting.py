"""Actions on the language model."""

from rich.filesize import decimal

from srtui.engine.errors import SrtuiError
from srtui.engine.opro.hints import BETWEEN_HINTS, hints_in
from srtui.engine.opro.models import Catalogue, ModelAtHand
from srtui.engine.run import events
from srtui.tui.desk import Action, Desk
from srtui.tui.dialogs import Choice, Page
from srtui.tui.entry import Entry
from srtui.tui.errands import run_errand
from srtui.tui.transcript import transcript_page

_LONGEST_NAME = 41


def _lack(desk: Desk) -> str | None:
    """Why no model is at work."""
    if "llm" in desk.snapshot.unloaded:
        return "The model is unloaded. Press O to load it."
    if "llm" in desk.snapshot.unavailable:
        return "The model is unavailable. Press O to try again, or M to pick another."
    if "llm" not in desk.snapshot.activities:
        return "No language model is in use. Press M to pick one."
    return None


def _hint(desk: Desk) -> None:
    def give(line: str) -> None:
        desk.send(events.Hint(hints := hints_in([line])))
        told = _lack(desk) or "The model is told from its next round on."
        desk.messages.remark(told if hints else "There are no hints now.")

    problem = desk.snapshot.problem
    first = problem.inputs[0].symbol
    desk.ask(
        Entry(
            f"Tell the language model what you know about {problem.target.symbol}",
            give,
            text=f"{BETWEEN_HINTS} ".join(desk.snapshot.hints),
            hints=[
                f"For example:  saturates at high {first}{BETWEEN_HINTS} an enzyme's rate",
                "An empty line takes all hints back.",
            ],
        )
    )


def _show_round(desk: Desk) -> None:
    if said := desk.snapshot.transcript:
        desk.ask(Page(transcript_page(said, desk.snapshot.activities.get("llm", ""))))
    else:
        desk.messages.remark(_lack(desk) or "The model has not finished a round yet.")


def _pick(desk: Desk) -> None:
    if not (catalogue := desk.keeper and desk.keeper.catalogue):
        desk.messages.remark("This session is only watched. Press T to take it over.")
        return
    run_errand(desk, "Looking for models…", catalogue.at_hand, lambda m: _offer(desk, catalogue, m))


def _offer(desk: Desk, catalogue: Catalogue, models: list[ModelAtHand]) -> None:
    def switch(spec: str) -> None:
        if not spec.strip():
            raise SrtuiError("name a model, or press esc")
        desk.send(events.Enlist(catalogue.plan_for(spec.strip())))
        desk.messages.remark("Changing the model. All candidates stay.")

    def chosen(place: int | None) -> None:
        if place == len(models):
            hints = ["A .gguf file, a Hugging Face name or folder, or a server's URL."]
            desk.ask(Entry("Which model?", switch, hints=hints))
        elif place is not None:
            switch(models[place].spec)

    loaded = desk.snapshot.activities.get("llm", "").rpartition(" on ")[0]
    in_use = [model.name.rpartition("/")[2] == loaded for model in models]
    choices = [
        *([row] for row in map(_row, models, in_use, strict=False)),
        ["Another: type its name, path or URL"],
    ]
    current = in_use.index(True) if any(in_use) else 0
    question = "Language models on this machine" if models else "No model is on this machine yet."
    desk.ask(Choice(question, choices, "cancel", current), chosen)


def _row(model: ModelAtHand, is_in_use: bool) -> str:
    """The end of a name tells its size and its quantisation, so the start is cut."""
    name = model.name if len(model.name) <= _LONGEST_NAME else f"…{model.name[1 - _LONGEST_NAME :]}"
    kind = "sees plots" if model.sees else model.kind
    return f"{name:{_LONGEST_NAME}} {decimal(model.bytes):>9}  {kind:12} {'in use' * is_in_use}"


def _unload(desk: Desk) -> None:
    lack = _lack(desk)
    if "llm" not in desk.snapshot.activities:
        desk.messages.remark(lack or "")
        return
    desk.send(events.UnloadOrReload("llm"))
    freed = "The model's memory is free. Press O to load it again."
    desk.messages.remark("Loading the model again." if lack else freed)


PROMPTING = (
    Action("H", "Hint", "Tell the model what you know, in words.", _hint),
    Action("P", "Prompt and replies", "Show its last prompt, and each line's fate.", _show_round),
    Action("M", "Pick a model", "Change to another model. All candidates stay.", _pick),
    Action("O", "Unload the model", "Unload it to free its memory, or load it again.", _unload),
)
