"""Chart geometry, in a box of 100 by 100 that the page stretches."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

MOST_POINTS = 150
GAP_SECONDS = 30


class Block(NamedTuple):
    series: str
    x: float
    y: float
    width: float
    height: float
    title: str


class Chart(NamedTuple):
    top: float
    labels: Sequence[str]
    blocks: Sequence[Block] = ()
    lines: Sequence[str] = ()
    areas: Sequence[str] = ()


def _round_up(peak: float) -> float:
    """Round up to a figure whose half is round too."""
    power = 10.0 ** math.floor(math.log10(peak))
    return next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= peak)


def bars(slots: Sequence[tuple[str, Mapping[str, float]]], names: Mapping[str, str], least: float = 2) -> Chart:
    """A stacked bar for each slot, which has a label and a value for each series. `names` runs from the bottom up."""
    top = _round_up(max(least, *(sum(values.get(series, 0) for series in names) for _, values in slots)))
    blocks, step = [], 100 / len(slots)
    for place, (label, values) in enumerate(slots):
        y = 100.0
        for series in filter(values.get, names):
            height = 100 * values[series] / top
            y -= height
            title = f"{label}: {round(values[series], 2):,g} {names[series].lower()}"
            blocks.append(Block(series, step * (place + 0.14), y, step * 0.72, height, title))
    return Chart(top, [slots[place][0] for place in (0, len(slots) // 2, -1)], blocks)


def area(points: Sequence[tuple[float, float]], labels: Sequence[str], limit: float = 0) -> Chart:
    """An area chart of (time, value) points. A stretch with no samples is left blank."""
    peak = max((value for _, value in points), default=0)
    top = limit if limit >= max(peak, 1) else _round_up(max(peak, 2))
    if len(points) < 2:
        return Chart(top, labels)
    start, length, stride = points[0][0], max(points[-1][0] - points[0][0], 1), math.ceil(len(points) / MOST_POINTS)
    stretches: list[list[tuple[float, float]]] = []
    last = -math.inf
    for place in range(0, len(points), stride):
        group = points[place : place + stride]
        if group[0][0] - last > GAP_SECONDS:
            stretches.append([])
        last = group[-1][0]
        stretches[-1].append((100 * (last - start) / length, 100 - 100 * max(value for _, value in group) / top))
    lines = [" ".join(f"{x:.2f},{y:.2f}" for x, y in stretch) for stretch in stretches]
    areas = [f"{each[0][0]:.2f},100 {line} {each[-1][0]:.2f},100" for each, line in zip(stretches, lines, strict=True)]
    return Chart(top, labels, lines=lines, areas=areas)
