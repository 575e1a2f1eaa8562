"""Draws docs/speed.svg from the table of training steps in docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, LEFT, PIXELS_PER_UNIT = 720, 190, 230
BAR, GAP, TOP = 17, 14, 52
SERIES = {"PyTorch autocast": "#d9480f", "PyTorch fp32": "#adb5bd", "ampkit bf16": "#1c7ed6"}


def read_speeds() -> dict[str, list[float]]:
    """For each model, the speed of each series over PyTorch's fp32."""
    table = re.search(
        r"^\| Model.*\n(?:\|.*\n)+", (DOCS / "performance.md").read_text(), re.MULTILINE
    )
    assert table
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table[0].splitlines()]
    return {
        model: [float(fp32) / float(autocast), 1.0, float(bf16.split()[0])]
        for model, fp32, autocast, _, bf16, *_ in rows[2:]
    }


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{words}</text>'


def draw_model(model: str, speeds: list[float], top: int) -> list[str]:
    shapes = [text(16, top + 1.5 * BAR + 4, model, ' font-weight="bold" font-size="15"')]
    for row, ((name, colour), speed) in enumerate(zip(SERIES.items(), speeds, strict=True)):
        y, length = top + row * BAR, speed * PIXELS_PER_UNIT
        shapes += [
            text(LEFT - 8, y + 12, name, ' text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR - 3}" fill="{colour}"/>',
            text(LEFT + length + 6, y + 12, f"{speed:.2f}"),
        ]
    return shapes


def draw() -> str:
    speeds = read_speeds()
    height = TOP + len(speeds) * (3 * BAR + GAP)
    title = "Speed of a training step over PyTorch's fp32, with two threads on AVX2"
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="12" fill="#212529">',
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        text(16, 28, title, ' font-size="15"'),
    ]
    for index, (model, series) in enumerate(speeds.items()):
        shapes += draw_model(model, series, TOP + index * (3 * BAR + GAP))
    return "\n".join([*shapes, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw())
