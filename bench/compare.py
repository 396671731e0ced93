#!/usr/bin/python3
"""Times gpucompute beside darktable, OpenCV, libvips, GEGL and LibRaw, and prints the tables.

Results gather in a file, so a run can be made in pieces. With no section named, all run, which takes about
half an hour on two cores.

sections:
  sizes      every module from 256x256 to 100 MP      clients    the library, plain D-Bus and gpuctl
  formats    u8 and u16                               growth     time and memory from 10 to 100 MP
  radii      small and large ones                     opencl     beside the peers' OpenCL code, on each driver
  photos     other photos                             commands   whole `gpuctl apply` commands (apply.py)
  pipelines  two whole chains                         service    latency, previews, idling and `auto` (service.py)
"""
import argparse
import contextlib
import dataclasses
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cases
from cases import Case
from chart import draw_chart
from report import print_tables
from results import Results, case_for

HERE = Path(__file__).resolve().parent
SCRIPTS = {"commands": "apply.py", "service": "service.py"}
SYSTEM, CONDA = "system", "conda-forge"
IN_CONDA = ("opencv", "libvips", "libraw")  # it has no darktable and no GEGL
VENDORS = Path("/etc/OpenCL/vendors")


def conda_python(prefix: Path) -> Path | None:
    python = prefix / "bin/python"
    if not python.exists() and shutil.which("micromamba"):
        print(f"Fetching conda-forge's OpenCV, libvips and LibRaw into {prefix}", file=sys.stderr)
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix), "--override-channels",
                        "--channel", "conda-forge", "py-opencv=*=headless*", "libvips", "libraw"],
                       stdout=sys.stderr, check=False)
    if python.exists():
        return python
    print("conda-forge's builds of the peers, which are often faster, are left out: micromamba is not installed, or "
          "could not fetch them.", file=sys.stderr)
    return None


class Timekeepers(contextlib.ExitStack):
    """A process for each build of the peers and each driver, started when first needed."""

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__()
        self.options = options
        self.scratch = self.enter_context(tempfile.TemporaryDirectory(prefix="gpc-bench"))
        self.running: dict[tuple[str, str], subprocess.Popen[str]] = {}
        self.pythons: dict[str, Path | None] = {SYSTEM: Path(sys.executable)}

    def builds(self, contender: str) -> list[str]:
        if contender not in IN_CONDA or self.options.system_peers:
            return [SYSTEM]
        if CONDA not in self.pythons:
            self.pythons[CONDA] = conda_python(self.options.build / "bench/conda")
        return [build for build, python in self.pythons.items() if python]

    def environment(self, driver: str) -> dict[str, str]:
        kept = self.options.build / "bench"  # compiled kernels and verdicts
        vendors = Path(self.scratch, f"vendors-{driver}")
        vendors.mkdir(exist_ok=True)
        if driver:
            shutil.copy(VENDORS / f"{driver}.icd", vendors)
        return {"RUSTICL_ENABLE": "llvmpipe", "LP_CL": "1", **os.environ,
                "GPC_BUILD": str(self.options.build), "GPUCOMPUTE_BUS": "private",
                "GPUCOMPUTE_SYSTEM_STATE": str(kept / "system"), "XDG_STATE_HOME": str(kept / "state"),
                "XDG_CACHE_HOME": str(kept / "cache"), "OCL_ICD_VENDORS": str(vendors),
                "OPENCV_OPENCL_DEVICE": ":GPU|CPU:" if driver else "disabled", "OPENCV_OPENCL_RAISE_ERROR": "1",
                "BENCH_SCRATCH": self.scratch, "BENCH_SECONDS": str(self.options.seconds)}

    def measure(self, case: Case, contender: str, build: str) -> dict[str, Any]:
        if (build, case.driver) not in self.running:
            self.running[build, case.driver] = self.enter_context(subprocess.Popen(
                [str(self.pythons[build]), str(HERE / "timekeeper.py")], env=self.environment(case.driver),
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        process = self.running[build, case.driver]
        assert process.stdin and process.stdout
        request = {"case": dataclasses.asdict(case), "contender": contender}
        print(json.dumps(request), file=process.stdin, flush=True)
        if answer := process.stdout.readline():
            return {**request, "build": build, **json.loads(answer)}
        del self.running[build, case.driver]
        return {**request, "build": build, "failed": True}


def selection(options: argparse.Namespace) -> list[tuple[Case, str]]:
    chosen = [(case_for(dataclasses.replace(case, size=options.at or case.size), contender), contender)
              for section, rows in cases.sections(options.drivers).items() if section in options.sections
              for case, contenders in rows for contender in contenders
              if case.work in (options.work or [case.work]) and case.size in (options.size or [case.size])
              and contender in (options.only or [contender])]
    return list(dict.fromkeys(chosen))


def measure_all(options: argparse.Namespace, results: Results) -> bool:
    """False if a contender failed."""
    deadline, sound = time.monotonic() + options.stop_after, True
    with Timekeepers(options) as timekeepers:
        for case, contender in selection(options):
            for build in timekeepers.builds(contender):
                if options.resume and results.has(case, contender, build):
                    continue
                if time.monotonic() > deadline:
                    print("Stopped early; --resume goes on.", file=sys.stderr)
                    return sound
                result = timekeepers.measure(case, contender, build)
                outcome = f"{result['ms']:.2f}" if "ms" in result else result.get("unable", "FAILED")
                print(f"{case.work} {case.radius or ''} {case.size} {case.sample} {case.driver}".ljust(36),
                      f"{contender} {result.get('version', '')}".ljust(18), outcome, file=sys.stderr)
                if "failed" in result:
                    sound = False
                else:
                    results.add(result)
    return sound


def size_text(text: str) -> str:
    if min(Case("", text).shape) < 64:
        raise ValueError
    return text


def parse_options() -> argparse.Namespace:
    names = [*cases.sections([]), *SCRIPTS]
    parser = argparse.ArgumentParser("./run bench", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("build", type=lambda text: Path(text).resolve(), help=argparse.SUPPRESS)
    add("sections", nargs="*", metavar="SECTION")
    add("-m", "--work", action="append", choices=cases.WORKS, metavar="MODULE", help="only this module or pipeline")
    add("--size", action="append", choices=cases.SIZES, help="only the cases of this size")
    add("--only", action="append", metavar="CONTENDER", help="only this one: library, copy, opencv, darktable...")
    add("--driver", action="append", dest="drivers", metavar="NAME",
        help=f"NAME.icd in {VENDORS}; by default pocl and rusticl")
    add("--at", type=size_text, metavar="WxH", help="time at this size instead, for a trial; the tables leave it out")
    add("--system-peers", action="store_true", help="leave out conda-forge's builds")
    add("--seconds", type=float, default=2, metavar="S", help="repeat a measurement no longer than this (default: 2)")
    add("--results", type=Path, metavar="FILE", help="default: bench/results.jsonl in the build folder")
    add("--resume", action="store_true", help="skip what the results file has")
    add("--stop-after", type=float, default=float("inf"), metavar="S", help="start no measurement after this long")
    add("--report", action="store_true", help="time nothing, and print the tables")
    add("--chart", type=Path, metavar="FILE", help="also draw the chart, as SVG")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - set(names):
        parser.error(f"no section '{unknown.pop()}'; choose from {', '.join(names)}")
    options.sections = options.sections or [name for name in names if not (options.work and name in SCRIPTS)]
    if missing := [name for name in options.drivers or [] if not (VENDORS / f"{name}.icd").exists()]:
        parser.error(f"{VENDORS} has no {missing[0]}.icd")
    options.drivers = options.drivers or [name for name in ("pocl", "rusticl") if (VENDORS / f"{name}.icd").exists()]
    options.results = options.results or options.build / "bench/results.jsonl"
    return options


def main() -> int:
    options = parse_options()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    results = Results(options.results)
    sound = options.report or measure_all(options, results)
    print_tables(results)
    if options.chart:
        draw_chart(results, options.chart)
    for section, script in SCRIPTS.items():
        if section in options.sections and not options.report:
            sound &= subprocess.run([sys.executable, str(HERE / script), str(options.build)]).returncode == 0
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
