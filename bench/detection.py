#!/usr/bin/python3
"""Measures how often the checks of a job notice wrong pixels, and what they cost.

It needs a build with -DGPC_TESTS=ON in $GPC_BUILD (default: build), whose fault layer adds 0.25 to pixels of a module's
result. It talks to the workers directly, since a broker would bar the module after the first catch.
"""
import argparse
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from drivers.faults import DEDICATED_GPU, INTEGRATED_GPU, Faults  # noqa: E402
from drivers.worker import Worker  # noqa: E402
from modules.subject import scene  # noqa: E402
from support import Machine  # noqa: E402

Message = dict[str, Any]

LAST_KERNELS = {"exposure": "adjust", "sharpen": "enhance", "hazeremoval": "recover"}
POSES = {"dedicated": DEDICATED_GPU, "integrated": INTEGRATED_GPU, "none": {}}
SCATTERED, BLOCKS = (1e-5, 1e-4, 1e-3), (1e-3, 1e-2, 1e-1)


def run(worker: Worker, job: Message) -> Message:
    start, used = time.perf_counter(), worker.processor_ms()
    reply = worker.task("run", job=job)
    if reply["type"] == "failed" and reply.get("reason") != "wrong-pixels":
        sys.exit(reply["message"])
    return {**reply, "wall_ms": (time.perf_counter() - start) * 1000, "processor_ms": worker.processor_ms() - used}


def make_jobs(worker: Worker, modules: list[str], width: int, height: int) -> dict[str, Message]:
    picture = np.pad(scene(600, 800), ((0, height), (0, width), (0, 0)), "reflect")[:height, :width]
    images = {"input": worker.image(picture), "output": worker.image(picture)}
    return {module: {"nodes": [{"module": module}], **images} for module in modules}


def faults_to_try(width: int, height: int) -> Iterator[tuple[str, Any]]:
    """Each with a function that places it anew."""
    for share in SCATTERED:
        yield f"{100 * share:g}% scattered", lambda: {"share": share, "seed": random.getrandbits(30)}
    for share in BLOCKS:
        edge = round((share * width * height) ** 0.5)
        yield f"{100 * share:g}% as one square", lambda: {
            "x": random.randint(0, width - edge), "y": random.randint(0, height - edge), "width": edge, "height": edge}
    yield "one row", lambda: {"y": random.randrange(height), "height": 1}
    yield "one column", lambda: {"x": random.randrange(width), "width": 1}
    yield "the first line after each seam", lambda: {"seam": 1}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE",
                        help=f"rates are measured for {', '.join(LAST_KERNELS)}, which are the default")
    parser.add_argument("--icd", default="/etc/OpenCL/vendors/pocl.icd", help="the driver (default: %(default)s)")
    parser.add_argument("--pose", choices=POSES, default="dedicated",
                        help="the kind of GPU that a processor's driver poses as (default: %(default)s)")
    parser.add_argument("--size", default="4000x3000", help="default: %(default)s")
    parser.add_argument("--trials", type=int, default=40, help="jobs for each rate; 0 for none (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=9, help="jobs for each time; 0 for none (default: %(default)s)")
    return parser.parse_args()


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_costs(cpu: Worker, device: Worker, jobs: dict[str, Message], runs: int) -> None:
    images = next(iter(jobs.values()))["input"]
    print("| module | job on cpu, ms | its processor time, ms | checks, ms | share |\n|---|--:|--:|--:|--:|")
    for module, native in make_jobs(cpu, list(jobs), images["width"], images["height"]).items():
        replies = [run(cpu, native) for _ in range(runs)]
        wall, used = (statistics.median(reply[key] for reply in replies) for key in ("wall_ms", "processor_ms"))
        checks = statistics.median(run(device, jobs[module])["check_ms"] for _ in range(runs))
        print_row(module, f"{wall:.1f}", f"{used:.1f}", f"{checks:.2f}", f"{checks / used:.1%}")
    print()


def measure(machine: Machine, options: argparse.Namespace) -> None:
    faults = Faults(machine)
    device = Worker.opencl(machine, options.icd)
    found = device.device
    if found["kind"] == "cpu":
        faults.pose(**POSES[options.pose])
        device = Worker.opencl(machine, options.icd)
    width, height = map(int, options.size.split("x"))
    jobs = make_jobs(device, options.modules or list(LAST_KERNELS), width, height)
    if any(run(device, job)["type"] != "done" for job in jobs.values()):
        sys.exit("the driver gives wrong pixels by itself")
    compiled = shutil.copytree(machine.cache, machine.folder / "compiled")

    def is_caught(module: str, place: Message) -> bool:
        shutil.copytree(compiled, machine.cache, dirs_exist_ok=True)  # a catch drops the binary
        faults.clear()
        faults.add("spoil", kernel=LAST_KERNELS[module], **place)
        return run(device, jobs[module])["type"] == "failed"

    print(f"{found['name']}, driver {found['driver']}, {width}x{height} RGBA f32\n")
    if options.runs:
        print_costs(Worker.cpu(machine), device, jobs, options.runs)
    jobs = {module: job for module, job in jobs.items() if module in LAST_KERNELS}
    if options.trials and jobs:
        print_row("wrong pixels", *jobs)
        print("|---" + "|--:" * len(jobs) + "|")
        for label, draw in faults_to_try(width, height):
            print_row(label, *(f"{sum(is_caught(module, draw()) for _ in range(options.trials))}/{options.trials}"
                               for module in jobs))


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder, Machine(folder, shared_cache=False) as machine:
        machine.env = {**os.environ, **machine.env}
        measure(machine, options)


if __name__ == "__main__":
    main()
