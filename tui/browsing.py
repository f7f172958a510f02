"""Actions on the lists."""

from dataclasses import replace

from srtui.tui.desk import Action, Desk
from srtui.tui.entry import Entry
from srtui.tui.listing import SOURCES, VERDICTS


def _sort(desk: Desk) -> None:
    desk.list_as(listing := desk.candidates.listing.in_next_order())
    desk.messages.remark(f"Sorted by {listing.order}. Press s for the next order.")


def _filter(desk: Desk) -> None:
    def accept(line: str) -> None:
        listing = replace(desk.candidates.listing, query=line.strip())
        if replace(listing, query=line).tests:  # which raises a mistake at its place
            desk.list_as(listing)

    hints = [
        f"A source: {', '.join(SOURCES)}.   A verdict: {', '.join(VERDICTS)}.",
        "A size, as size<12.   Any text in the formula, as exp, or not in it, as !sin.",
        "An empty line lists all.",
    ]
    text, words = desk.candidates.listing.query, [*SOURCES, *VERDICTS, "size"]
    desk.ask(Entry("List only the candidates with", accept, text=text, hints=hints, words=words))


BROWSING = (
    Action(
        "b",
        "Botfip's suggestions",
        "Go to Botfip's suggestions, or back to the full list.",
        lambda desk: desk.swap_lists(),
    ),
    Action("s", "Sort the list", "Sort by rank, error, size, source, verdict or text.", _sort),
    Action("/", "Filter the list", "List only one source, verdict, size or text.", _filter),
)
