#!/usr/bin/python3
"""Times what the service adds to a job, and how it schedules. Every broker has scratch state and a bus of its own."""
import argparse
import contextlib
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

IDLE_SECONDS = 5
BUS = """<busconfig><type>session</type><listen>unix:path={}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


@dataclass
class Row:
    what: str
    target: str
    measured: str
    met: bool | None  # None where it could not be measured
    figures: dict[str, Any]


class Machine:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build, self.scratch = build, scratch
        self.environment = {**os.environ, "GPUCOMPUTE_BUS": "private", "XDG_STATE_HOME": str(scratch / "state"),
                            "GPUCOMPUTE_SYSTEM_STATE": str(scratch / "system"), "GPUCOMPUTE_LOG": str(scratch / "log"),
                            "XDG_CACHE_HOME": str(build / "bench-cache")}

    def ask(self, program: str, *arguments: object) -> Any:
        done = subprocess.run([self.build / program, *map(str, arguments)], env=self.environment, text=True,
                              stdout=subprocess.PIPE)
        if done.returncode:
            raise SystemExit(f"{program} failed: {done.stdout}")
        return json.loads(done.stdout)

    def gpuctl(self, *arguments: str) -> Any:
        return self.ask("bin/gpuctl", *arguments, "--json")

    def time(self, *arguments: object) -> Any:
        return self.ask("bench/service_client", *arguments)

    @contextlib.contextmanager
    def process(self, *command: str | Path) -> Iterator["subprocess.Popen[bytes]"]:
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as started:
            try:
                yield started
            finally:
                started.terminate()

    @contextlib.contextmanager
    def service(self) -> Iterator[int]:
        """Gives the broker's pid once it knows its devices."""
        (self.scratch / "bus.conf").write_text(BUS.format(self.scratch / "bus"))
        self.environment.update(GPUCOMPUTE_BUS="session", DBUS_SESSION_BUS_ADDRESS=f"unix:path={self.scratch}/bus")
        with self.process("dbus-daemon", "--nofork", "--print-address",
                          f"--config-file={self.scratch}/bus.conf") as bus:
            assert bus.stdout and bus.stdout.readline()
            with self.process(self.build / "bin/gpucomputed", "--session") as broker:
                while broker.poll() is None and subprocess.run([self.build / "bin/gpuctl", "devices"],
                                                               env=self.environment, capture_output=True).returncode:
                    time.sleep(0.05)
                yield broker.pid
        self.environment["GPUCOMPUTE_BUS"] = "private"

    def kinds(self) -> list[str]:
        return [device["kind"] for device in self.gpuctl("devices")[1:]]


def small(machine: Machine) -> Iterator[Row]:
    machine.gpuctl("devices")
    for way, broker in (("private broker", contextlib.nullcontext(0)), ("through `dbus-daemon`", machine.service())):
        with broker:
            one, many = machine.time("small"), machine.time("pipeline")
        for key, job in (("job", "run again"), ("changed", "with new parameters")):
            trips, rate = one[key] / one["round_trip"], 1000 / many[key]
            yield Row(f"64x64 `exposure` {job}, {way}", "under 4 bare round trips",
                      f"{1000 * one[key]:.0f} µs, or {trips:.1f} trips of {1000 * one['round_trip']:.0f} µs",
                      trips < 4, one)
            yield Row("the same, 32 jobs open", "20,000 a second", f"{round(rate, -2):,.0f}", rate >= 20000, many)


def preview(machine: Machine) -> Iterator[Row]:
    for pause, pace in ((100, "every 100 ms"), (0, "without a pause")):
        ms = machine.time("preview", pause)
        yield Row(f"2 MP previews {pace}, beside a 100 MP export", "under 1.5x",
                  f"{ms['mean'] / ms['idle']:.2f}x of {ms['idle']:.0f} ms on average; the export takes "
                  f"{ms['export'] / ms['export_alone']:.1f}x as long", ms["mean"] < 1.5 * ms["idle"], ms)


def slider(machine: Machine) -> Iterator[Row]:
    ms = machine.time("slider")
    tile = ms["whole"] / 8  # each thread takes about 8 tiles
    yield Row("a 2 MP job is replaced", f"within a tile's time, {tile:.1f} ms", f"{ms['replaced']:.1f} ms",
              ms["replaced"] < tile, ms)
    yield Row("a slider on the fourth of five modules, 2 MP", "the first three are not computed again",
              f"{ms['from_head']:.1f} ms instead of {ms['whole']:.1f}", ms["from_head"] < ms["whole"] / 2, ms)


def auto(machine: Machine) -> Iterator[Row]:
    target, layer = "at most 1.1x the best device", machine.build / "tests/libfault_layer.so"
    kinds = machine.kinds()
    posed = "gpu" not in kinds
    if posed and not (kinds and layer.exists()):
        yield Row("`auto`", target, "needs a GPU, or an OpenCL driver and a build with -DGPC_TESTS=ON", None, {})
        return
    if posed:
        (machine.scratch / "faults").write_text("[gpu]\ndo=pose\ntype=4\n")
        machine.environment.update(OPENCL_LAYERS=str(layer), GPC_FAULTS=str(machine.scratch / "faults"))
    cases = [("exposure", 256, 256, None), ("exposure", 4000, 3000, None), ("filmicrgb", 3000, 2000, None)]
    for module, width, height, threads in cases + [("filmicrgb", 3000, 2000, "1")] * posed:
        machine.environment.update({"OMP_NUM_THREADS": threads} if threads else {})
        (machine.scratch / "state/gpucompute/costs.json").unlink(missing_ok=True)
        with machine.service():
            machine.gpuctl("cache", "warm", module)
            ms = machine.time("devices", module, width, height)
        best = min(ms["cpu"], ms["opencl"])
        yield Row(f"`auto`: `{module}` at {width}x{height}{', `cpu` on one thread' if threads else ''}", target,
                  f"{ms['auto'] / best:.2f}x{', split' if ms['split'] > 0.5 else ''} (`cpu` {ms['cpu']:.3g} ms, "
                  f"{'posed ' if posed else ''}GPU {ms['opencl']:.3g} ms); {ms['learning'] / best:.1f}x over the first "
                  "10 jobs", ms["auto"] <= 1.1 * best, ms)


def idle(machine: Machine) -> Iterator[Row]:
    def total(pids: list[str], files: str, key: str) -> int:
        return sum(int(number) for pid in pids for path in Path("/proc", pid).glob(files)
                   for number in re.findall(rf"^\w*{key}:\s*(\d+)", path.read_text(), re.MULTILINE))

    with machine.service() as broker:
        machine.time("slider")
        time.sleep(3)
        pids = [str(broker), *Path(f"/proc/{broker}/task/{broker}/children").read_text().split()]
        before = total(pids, "task/*/status", "voluntary_ctxt_switches")
        time.sleep(IDLE_SECONDS)
        wakes = total(pids, "task/*/status", "voluntary_ctxt_switches") - before
        megabytes = total(pids, "smaps_rollup", r"\bPss") * 1024 / 1e6
    yield Row("idle after a drag, broker and workers", "no wake-ups, under 10 MB",
              f"{wakes} in {IDLE_SECONDS} s, {megabytes:.1f} MB (PSS)", wakes == 0 and megabytes < 10,
              {"wakes": wakes, "megabytes": megabytes})


def cache(machine: Machine) -> Iterator[Row]:
    what, target = "first result of `sharpen` from a warm cache, OpenCL", "under a quarter of a cold build"
    if not machine.kinds():
        yield Row(what, target, "needs an OpenCL device", None, {})
        return
    machine.gpuctl("cache", "warm", "sharpen")  # so that neither run has to pass the test
    empty = machine.scratch / "cache"
    machine.environment.update(XDG_CACHE_HOME=str(empty), POCL_CACHE_DIR=str(empty), CUDA_CACHE_PATH=str(empty))
    cold, warm = (machine.time("first", "sharpen")["first"] for _ in range(2))
    yield Row(what, target, f"{warm:.0f} ms against {cold:.0f}", warm < cold / 4, {"cold": cold, "warm": warm})


PARTS: dict[str, Callable[[Machine], Iterator[Row]]] = {
    part.__name__: part for part in (small, preview, slider, auto, idle, cache)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a CMake build folder")
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part; may be repeated")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each row instead of a table")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    subprocess.run(["cmake", "--build", build, "--target", "service_client"], check=True, stdout=subprocess.DEVNULL)

    if not arguments.json:
        print("| what | target | measured | met |\n|---|---|---|---|")
    for name in arguments.only or PARTS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            for row in PARTS[name](Machine(build, Path(scratch))):
                met = {True: "yes", False: "no", None: ""}[row.met]
                print(json.dumps({"part": name, **asdict(row)}) if arguments.json else
                      f"| {row.what} | {row.target} | {row.measured} | {met} |", flush=True)


if __name__ == "__main__":
    main()
