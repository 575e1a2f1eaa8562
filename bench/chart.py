"""Draws docs/speed.svg from the table of pretrained models in docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, LEFT, LONGEST_BAR = 720, 280, 390
BAR, GAP, TOP = 15, 12, 48
SERIES = {"PyTorch fp32": "#adb5bd", "AVX-512 VNNI": "#1c7ed6", "AVX2": "#74c0fc"}


def read_speeds(page: str) -> dict[str, list[float]]:
    """For each model, the speed of each series over PyTorch's fp32."""
    section = page.partition("\n## Pretrained models\n")[2].partition("\n## ")[0]
    table = re.search(r"^(?:\|.*\n)+", section, re.MULTILINE)
    if not table:
        raise SystemExit('performance.md has no table under "## Pretrained models"')
    titles, _, *rows = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table[0].splitlines()
    )
    columns = [titles.index(name) for name in list(SERIES)[1:]]
    return {row[0]: [1.0, *(float(row[column].split()[0]) for column in columns)] for row in rows}


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{words}</text>'


def draw_model(model: str, speeds: list[float], top: int, pixels_per_unit: float) -> list[str]:
    shapes = [text(16, top + 1.5 * BAR + 4, model, ' font-weight="bold" font-size="14"')]
    for row, ((name, colour), speed) in enumerate(zip(SERIES.items(), speeds, strict=True)):
        y, length = top + row * BAR, speed * pixels_per_unit
        shapes += [
            text(LEFT - 8, y + 10, name, ' text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR - 3}" fill="{colour}"/>',
            text(LEFT + length + 6, y + 10, f"{speed:.2f}"),
        ]
    return shapes


def draw(speeds: dict[str, list[float]]) -> str:
    pixels_per_unit = LONGEST_BAR / max(map(max, speeds.values()))
    height = TOP + len(speeds) * (3 * BAR + GAP)
    title = "Speed of a step under bf16 autocast with ampkit over PyTorch's fp32, with two threads"
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="12" fill="#212529">',
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        text(16, 28, title, ' font-size="15"'),
    ]
    for index, (model, series) in enumerate(speeds.items()):
        shapes += draw_model(model, series, TOP + index * (3 * BAR + GAP), pixels_per_unit)
    return "\n".join([*shapes, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(read_speeds((DOCS / "performance.md").read_text())))
