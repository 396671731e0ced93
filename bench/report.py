"""The results as Markdown tables. A figure in bold misses its goal."""
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

from cases import COPIES_GOAL, MODULES, PHOTOS, WORKS, Case, sections
from results import Results

PEER_NAMES = {"opencv": "OpenCV", "gegl": "GEGL", "libraw": "LibRaw"}
Row = list[str]


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.{0 if value >= 9.95 else 1 if value >= 0.995 else 2}f}"


def ratio(first: float | None, second: float | None) -> float | None:
    return first / second if first and second else None


@dataclasses.dataclass
class Standing:
    """Ours against the fastest peer and against a copy."""
    ours: float | None
    peer: str
    theirs: float | None
    speedup: float | None
    copies: float | None
    met: bool

    @classmethod
    def of(cls, results: Results, case: Case) -> "Standing":
        ours, best = results.ms(case, "library"), results.fastest_peer(case)
        theirs = best["ms"] if best else None
        speedup, copies = ratio(theirs, ours), ratio(ours, results.ms(case, "copy"))
        goal = 2 if case.driver else WORKS[case.work].goal
        peer = f"{PEER_NAMES.get(best['contender'], best['contender'])} {best['version']}" if best else ""
        return cls(ours, peer, theirs, speedup, copies,
                   not speedup or speedup >= goal or (copies is not None and copies <= COPIES_GOAL))

    @property
    def verdict(self) -> str:
        """Times as fast, with the time in copies where that is what meets the goal."""
        text = "" if not self.speedup else f"{self.speedup:.1f}" if self.speedup < 9.95 else figure(self.speedup)
        if text and self.copies and self.copies <= COPIES_GOAL:
            text += f" ({self.copies:.2f} copies)"
        return text if self.met else f"**{text}**"

    @property
    def cells(self) -> Row:
        return [figure(self.ours), self.peer, figure(self.theirs), self.verdict]


STANDING_HEADS = ["ms", "fastest peer", "its ms", "times as fast"]


def modules(results: Results) -> Iterator[Row]:
    yield ["module", *STANDING_HEADS, "goal"]
    for name, work in MODULES.items():
        if (standing := Standing.of(results, Case(name))).ours:
            yield [f"`{name}`", *standing.cells, f"{work.goal:g}"]


def variations(results: Results) -> Iterator[Row]:
    columns = {"256x256": Case("", "256x256"), "2 MP": Case("", "2MP"), "100 MP": Case("", "100MP"),
               "24 MP, u16": Case("", sample="u16"), "24 MP, u8": Case("", sample="u8"),
               **{f"2 MP, {Path(photo).stem.partition('_')[0]}": Case("", "2MP", photo=photo) for photo in PHOTOS[1:]}}
    yield ["times as fast", *columns]
    for name in MODULES:
        cells = [Standing.of(results, dataclasses.replace(case, work=name)).verdict for case in columns.values()]
        if any(cells):
            yield [f"`{name}`", *cells]


def radii(results: Results) -> Iterator[Row]:
    yield ["module", "setting", *STANDING_HEADS]
    for case, _ in sections([])["radii"]:
        if (standing := Standing.of(results, case)).ours:
            yield [f"`{case.work}`", f"{WORKS[case.work].radius_name} {case.radius}", *standing.cells]


def pipelines(results: Results) -> Iterator[Row]:
    yield ["pipeline", "ms", "against", "its ms", "times as fast", "goal"]
    ours, copy, compute = (results.ms(Case("grade"), contender) for contender in ("library", "copy", "in-cache"))
    if ours and copy and compute:
        standing = Standing(ours, "a copy plus its time in the cache", copy + compute, (copy + compute) / ours, None,
                            ours <= copy + compute)
        yield ["`grade`", *standing.cells, "1"]
    if (standing := Standing.of(results, Case("develop"))).speedup:
        yield ["`develop`", *standing.cells, f"{WORKS['develop'].goal:g}"]


def clients(results: Results) -> Iterator[Row]:
    yield ["ms", "size", "library", "plain D-Bus", "`gpuctl bench`"]
    for case, contenders in sections([])["clients"]:
        if results.ms(case, "dbus"):
            yield [f"`{case.work}`", case.size, *(figure(results.ms(case, contender)) for contender in contenders)]


def growth(results: Results) -> Iterator[Row]:
    yield ["pipeline", "size", "ms", "ms per MP", "MB", "MB per MP"]
    for case, _ in sections([])["growth"]:
        ours, memory = results.ms(case, "library"), results.ms(case, "memory")
        megapixels = case.shape[0] * case.shape[1] / 1e6
        if ours and memory:
            yield [f"`{case.work}`", case.size,
                   *map(figure, (ours, ours / megapixels, memory, memory / megapixels))]


def opencl(results: Results) -> Iterator[Row]:
    drivers = sorted({case.driver for case in results.known} - {""})
    yield ["module", *(head for driver in drivers for head in (f"ms on {driver}", *STANDING_HEADS[1:]))]
    for name in MODULES:
        standings = [Standing.of(results, Case(name, "2MP", driver=driver)) for driver in drivers]
        if any(standing.ours or standing.theirs for standing in standings):
            yield [f"`{name}`", *(cell for standing in standings for cell in standing.cells)]


TABLES: dict[str, Callable[[Results], Iterator[Row]]] = {
    "Modules at 24 MP": modules, "Other sizes, formats and photos": variations, "Radii": radii, "Pipelines": pipelines,
    "Clients": clients, "Growth": growth, "OpenCL at 2 MP": opencl}
TEXT_HEADS = ("fastest peer", "setting", "against", "size")


def print_tables(results: Results) -> None:
    for title, table in TABLES.items():
        heads, *rows = table(results)
        if rows:
            rule = "|---" + "".join("|---" if head in TEXT_HEADS else "|--:" for head in heads[1:]) + "|"
            lines = ["| " + " | ".join(row) + " |" for row in (heads, *rows)]
            print(f"## {title}", "", lines[0], rule, *lines[1:], "", sep="\n", flush=True)
