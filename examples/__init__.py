"""The simulated tables that `srtui demo` opens. scripts/examples.py makes them."""

from pathlib import Path

EXAMPLES = {
    "cooling": "A cup of tea as it cools, with noise",
    "ripples": "The speed of water waves against their length, with error bars",
    "weir": "Flow over a weir, from three inputs of which one does not matter",
    "horizon": "The distance to a moon's horizon, with no noise",
}


def example_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.csv")
