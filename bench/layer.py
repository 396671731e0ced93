#!/usr/bin/python3
"""Times a shell command alone and under `gpuctl run`, in turns."""
import argparse
import statistics
import subprocess
import time
from pathlib import Path


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("command")
    parser.add_argument("--pairs", type=int, default=5)
    arguments = parser.parse_args()
    alone = ["sh", "-c", arguments.command]
    under = [str(arguments.build / "bin/gpuctl"), "run", "--", *alone]
    seconds(alone)
    pairs = [(seconds(alone), seconds(under)) for _ in range(arguments.pairs)]
    for name, times in zip(("alone", "under gpuctl run"), zip(*pairs)):
        print(f"{name:17} fastest {min(times):.4f} s, median {statistics.median(times):.4f} s")


if __name__ == "__main__":
    main()
