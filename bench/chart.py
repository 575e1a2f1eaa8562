"""The manual's charts. Run, it draws docs/speed.svg from a table of docs/performance.md."""

import re
import statistics
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, LEFT, LONGEST_BAR = 720, 320, 350
BAR, GAP, TOP = 15, 12, 48
# By a word of a column's title. The first that fits counts.
SERIES = {"int8": "#2f9e44", "fp32": "#adb5bd", "enable": "#74c0fc", "": "#1c7ed6"}
CURVE_COLOURS = ("#868e96", "#1c7ed6", "#2f9e44", "#f08c00", "#ae3ec9", "#e03131")
PLOT_WIDTH, PLOT_HEIGHT, PLOT_TOP, CURVE_POINTS = 280, 170, 84, 40

Curves = Mapping[str, Sequence[float]]


def read_speeds(page: str) -> dict[str, dict[str, float]]:
    """For each model, its speeds over PyTorch's fp32: each filled cell that is not a time."""
    section = page.partition("\n## Pretrained models\n")[2].partition("\n## ")[0]
    table = re.search(r"^(?:\|.*\n)+", section, re.MULTILINE)
    if not table:
        raise SystemExit('performance.md has no table under "## Pretrained models"')
    titles, _, *rows = (
        [re.sub("[`*]", "", cell).strip() for cell in line.split("|")[1:-1]]
        for line in table[0].splitlines()
    )
    columns = {name: i for i, name in enumerate(titles) if i and not name.endswith(", ms")}
    return {
        row[0]: {name: float(row[i].split()[0]) for name, i in columns.items() if row[i]}
        for row in rows
    }


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{words}</text>'


def figure(title: str, height: int, shapes: list[str]) -> str:
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="12" fill="#212529">',
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        text(16, 28, title, ' font-size="15"'),
    ]
    return "\n".join([*head, *shapes, "</svg>\n"])


def draw_model(model: str, speeds: dict[str, float], top: int, pixels_per_unit: float) -> list[str]:
    shapes = [
        text(16, top + len(speeds) * BAR / 2 + 4, model, ' font-weight="bold" font-size="13"')
    ]
    for row, (name, speed) in enumerate(speeds.items()):
        y, length = top + row * BAR, speed * pixels_per_unit
        colour = next(colour for word, colour in SERIES.items() if word in name)
        shapes += [
            text(LEFT - 8, y + 10, name, ' text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR - 3}" fill="{colour}"/>',
            text(LEFT + length + 6, y + 10, f"{speed:.2f}"),
        ]
    return shapes


def draw(speeds: dict[str, dict[str, float]]) -> str:
    pixels_per_unit = LONGEST_BAR / max(max(series.values()) for series in speeds.values())
    title = "Speed of a step with ampkit, where PyTorch's fp32 is 1 (Zen 5, AVX2, two threads)"
    shapes, top = [], TOP
    for model, series in speeds.items():
        shapes += draw_model(model, series, top, pixels_per_unit)
        top += len(series) * BAR + GAP
    fp32 = f'<path d="M{LEFT + pixels_per_unit:.0f} {TOP - 6}V{top - 6}" stroke="#212529"/>'
    return figure(title, top, [*shapes, fp32])


def window_means(values: Sequence[float]) -> list[float]:
    count = min(CURVE_POINTS, len(values))
    edges = [index * len(values) // count for index in range(count + 1)]
    return [statistics.fmean(values[start:end]) for start, end in pairwise(edges)]


def draw_plot(label: str, curves: Curves, left: int, steps: int, number_format: str) -> list[str]:
    low, high = min(map(min, curves.values())), max(map(max, curves.values()))
    right, bottom = left + PLOT_WIDTH, PLOT_TOP + PLOT_HEIGHT
    shapes = [
        text(left, PLOT_TOP - 8, label),
        text(left, bottom + 18, "0"),
        text(right, bottom + 18, f"step {steps}", ' text-anchor="end"'),
    ]
    for quarter in range(5):
        y, value = bottom - PLOT_HEIGHT * quarter / 4, low + (high - low) * quarter / 4
        shapes += [
            f'<path d="M{left} {y:.0f}H{right}" stroke="#e9ecef"/>',
            text(left - 6, y + 4, format(value, number_format), ' text-anchor="end"'),
        ]
    for values, colour in zip(curves.values(), CURVE_COLOURS, strict=False):
        points = " ".join(
            f"{left + PLOT_WIDTH * (index + 0.5) / len(values):.0f},"
            f"{bottom - PLOT_HEIGHT * (value - low) / (high - low or 1):.1f}"
            for index, value in enumerate(values)
        )
        shapes.append(f'<polyline points="{points}" fill="none" stroke="{colour}"/>')
    return shapes


def draw_curves(title: str, losses: Curves) -> str:
    """An SVG of runs' losses at each step, and of their gaps to the first run's."""
    curves = {name: window_means(values) for name, values in losses.items()}
    baseline = next(iter(curves))
    gaps = {
        name: [ours / theirs - 1 for ours, theirs in zip(values, curves[baseline], strict=True)]
        for name, values in curves.items()
    }
    shapes, x = [], 16
    for name, colour in zip(curves, CURVE_COLOURS[: len(curves)], strict=True):
        shapes += [
            f'<path d="M{x} 46h16" stroke="{colour}" stroke-width="3"/>',
            text(x + 21, 50, name),
        ]
        x += 40 + 7 * len(name)
    steps = len(losses[baseline])
    shapes += draw_plot("Loss", curves, 56, steps, ".2f")
    shapes += draw_plot(f"Gap to {baseline}", gaps, 416, steps, "+.2%")
    return figure(title, PLOT_TOP + PLOT_HEIGHT + 32, shapes)


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(read_speeds((DOCS / "performance.md").read_text())))
