"""How a run starts the search."""

from srtui.engine.proposer import Host, Proposer, SourcePlan


def _start(host: Host) -> Proposer:
    from srtui.engine.search.source import Search

    return Search(host)


SEARCH = SourcePlan(
    "search",
    _start,
    seed_rounds=1,
    iterates=True,
    has_lanes=True,
    fills_templates=True,
)
