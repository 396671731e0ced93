"""One chart: each module's time at 24 MP beside its fastest peer's, on a logarithmic scale."""
import math
from pathlib import Path

from cases import MODULES, Case
from report import Standing, figure
from results import Results

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 120, 150, 56, 22
OURS, THEIRS, INK, GRID = "#0b62c4", "#c9560a", "#222", "#ddd"


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="5" fill="{colour}"/>'


def draw_chart(results: Results, path: Path) -> None:
    standings = {name: Standing.of(results, Case(name)) for name in MODULES}
    rows = sorted((standing.ours, standing.theirs, name) for name, standing in standings.items()
                  if standing.ours and standing.theirs)
    if not rows:
        raise SystemExit("bench: there is nothing to chart; run the section 'sizes' first")
    decades = [math.log10(time) for row in rows for time in row[:2]]
    first, last, bottom = min(decades) - 0.3, max(decades), TOP + ROW * len(rows)

    def x_of(time: float) -> float:
        return LEFT + (math.log10(time) - first) / (last - first) * (WIDTH - LEFT - RIGHT)

    parts = [f'<rect width="{WIDTH}" height="{bottom + 30}" fill="white"/>',
             text(10, 20, "Milliseconds for 24 MP of f32; further left is faster"),
             dot(480, 20, OURS), text(490, 20, "gpucompute, cpu"), dot(630, 20, THEIRS), text(640, 20, "fastest peer")]
    for decade in range(math.ceil(first), math.floor(last) + 1):
        x = x_of(10**decade)
        parts += [f'<path d="M{x:.1f} {TOP - 14}V{bottom - 6}" stroke="{GRID}"/>',
                  text(x, bottom + 8, f"{10**decade:,g}", "middle")]
    for index, (ours, theirs, name) in enumerate(rows):
        y, left, right = TOP + ROW * index, *sorted((x_of(ours), x_of(theirs)))
        peer = standings[name].peer.split()[0]
        parts += [text(LEFT - 10, y, name, "end"), f'<path d="M{left:.1f} {y}H{right:.1f}" stroke="#999"/>',
                  dot(x_of(theirs), y, THEIRS), dot(x_of(ours), y, OURS), text(left - 9, y, figure(ours), "end", OURS),
                  text(right + 9, y, f"{figure(theirs)} {peer}", colour=THEIRS)]
    path.write_text("\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}" '
                               f'width="{WIDTH}" font-family="sans-serif" font-size="13">', *parts, "</svg>\n"]))
