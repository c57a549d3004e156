"""Draws coverage against CPU time as SVG."""

import math
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 380, 60, 600, 40, 330
COLOURS = ("#0072b2", "#d55e00")


class Point(NamedTuple):
    label: str
    cpu_s: float
    percent: float


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def plot(series: dict[str, list[Point]]) -> str:
    """Time runs on a logarithmic axis."""
    points = [point for line in series.values() for point in line]
    first_power = math.floor(math.log10(min(point.cpu_s for point in points)))
    last_power = math.floor(math.log10(max(point.cpu_s for point in points))) + 1
    lowest = min(int(min(point.percent for point in points) // 10) * 10, 90)

    def x(cpu_s: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(cpu_s) - first_power) / (last_power - first_power)

    def y(percent: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (percent - lowest) / (100 - lowest)

    shapes = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for seconds in (10.0**power for power in range(first_power, last_power + 1)):
        shapes.append(f'<path d="M{x(seconds):.0f} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        shapes.append(text(x(seconds), BOTTOM + 18, f"{seconds:g}"))
    for percent in range(lowest, 101, 5):
        shapes.append(f'<path d="M{LEFT} {y(percent):.0f}H{RIGHT}" stroke="#ddd"/>')
        shapes.append(text(LEFT - 8, y(percent) + 4, f"{percent}%", "end"))
    shapes += [text((LEFT + RIGHT) / 2, HEIGHT - 10, "CPU seconds"), text(LEFT, TOP - 20, "Branches taken", "start")]

    for position, ((name, line), colour) in enumerate(zip(series.items(), COLOURS, strict=True)):
        corners = " ".join(f"{x(point.cpu_s):.0f},{y(point.percent):.0f}" for point in line)
        shapes.append(f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="2"/>')
        shapes.append(text(RIGHT - 90 * (len(series) - 1 - position), TOP - 20, f"● {name}", "end", colour))
        for point in line:
            shapes.append(f'<circle cx="{x(point.cpu_s):.0f}" cy="{y(point.percent):.0f}" r="4" fill="{colour}"/>')
            shapes.append(text(x(point.cpu_s), y(point.percent) + 18, point.label, colour=colour))
    font = 'font-family="sans-serif" font-size="12"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" {font}>'
    return "\n".join([head, *shapes, "</svg>\n"])
