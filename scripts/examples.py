"""`python -m scripts.examples` writes the tables of `srtui demo`."""

import math
from collections.abc import Iterator
from random import Random

from srtui.examples import EXAMPLES, example_path


def cooling(random: Random) -> Iterator[str]:
    yield "# Simulated: a cup cooling by Newton's law, read with 0.45 degrees of noise"
    yield "t (min),T (°C)"
    for t in (1.5 * step for step in range(41)):
        yield f"{t:g},{21 + 67 * math.exp(-t / 18) + random.gauss(0, 0.45):.1f}"


def ripples(random: Random) -> Iterator[str]:
    yield "# Simulated: waves on deep water, driven by gravity and surface tension"
    yield "L (cm),v (cm/s),v_err (cm/s)"
    for length in (0.2 * 60 ** (step / 59) for step in range(60)):
        wavenumber, error = 2 * math.pi / length, random.uniform(0.1, 0.3)
        speed = math.sqrt(981 / wavenumber + 72.8 * wavenumber)
        yield f"{length:.4g},{random.gauss(speed, error):.2f},{error:.2f}"


def weir(random: Random) -> Iterator[str]:
    yield "# Simulated: a rectangular weir, gauged with 1% noise"
    yield "width (m),head (m),water (°C),flow (m^3/s)"
    for _ in range(120):
        width, head = round(random.uniform(0.5, 4), 2), round(random.uniform(0.05, 0.9), 3)
        flow = 1.84 * width * head**1.5 * random.gauss(1, 0.01)
        yield f"{width},{head},{random.uniform(4, 22):.1f},{flow:.4g}"


def horizon(random: Random) -> Iterator[str]:
    yield "# Computed: the line of sight from a height h to the edge of a moon of radius R"
    yield "R (km),h (km),d (km)"
    for _ in range(80):
        radius, height = random.randint(200, 2600), random.randint(10, 2000)
        yield f"{radius},{height},{math.sqrt(height * (2 * radius + height)):.6f}"


def table(name: str) -> str:
    lines = {make.__name__: make for make in (cooling, ripples, weir, horizon)}[name](Random(0))
    return "".join(f"{line}\n" for line in lines)


if __name__ == "__main__":
    for name in EXAMPLES:
        example_path(name).write_text(table(name), "utf-8")
