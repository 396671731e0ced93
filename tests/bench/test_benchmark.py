"""That the benchmark runs, on tiny pictures. No test here depends on a time that it measures."""
import json
import subprocess
from xml.etree import ElementTree

import pytest

from support import BUILD
from support.installation import foreign_host_settings
from support.machine import ROOT

PEERS = {"darktable", "opencv", "libvips", "gegl", "libraw"}
OURS = {"library", "dbus", "gpuctl", "copy", "memory"}


@pytest.fixture
def compare(machine):
    """Gives the output, and the lines of the results file."""
    results = machine.folder / "results.jsonl"

    def run(arguments, given=(), only=()):
        with results.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in given)
        # The library needs the sanitizer loaded first, and the peers are not ours to check with it.
        environment = {**machine.env, **({} if PEERS & set(only) else foreign_host_settings(machine))}
        command = [ROOT / "bench/compare.py", BUILD, "--system-peers", "--seconds", "0", "--results", results,
                   *arguments.split(), *(f"--only={contender}" for contender in only)]
        output = subprocess.check_output(command, env=environment, cwd=machine.folder, text=True)
        return output, [json.loads(line) for line in results.read_text().splitlines()]

    return run


def test_every_module_is_timed_beside_a_peer(machine, compare):
    for contenders in PEERS, OURS:
        _, results = compare("sizes --size 256x256 --at 96x64", only=contenders)
    assert all(result["ms"] > 0 for result in results)
    modules = {module["name"] for module in machine.gpuctl_json("modules")}
    assert {result["case"]["work"] for result in results if result["contender"] == "library"} == modules
    assert {result["case"]["work"] for result in results if result["contender"] in PEERS} == modules
    assert {result["contender"] for result in results} == {*PEERS, "library", "copy"}


@pytest.mark.full
def test_a_run_in_pieces_times_nothing_twice(compare):
    selection = "formats radii pipelines clients growth -m sharpen -m exposure -m develop --at 256x128 --resume"
    _, first = compare(selection, only=PEERS | {"copy"})
    _, results = compare(selection, only=OURS)
    assert first and results[:len(first)] == first
    assert len({json.dumps([result["case"], result["contender"]]) for result in results}) == len(results)
    assert OURS < {result["contender"] for result in results if "ms" in result}


def test_tables_and_chart_take_the_fastest_peer_and_mark_what_misses_its_goal(machine, compare):
    times = [("gaussian", "library", "system", 999), ("gaussian", "library", "system", 50),
             ("gaussian", "opencv", "system", 200), ("gaussian", "opencv", "conda-forge", 90),
             ("exposure", "library", "system", 22), ("exposure", "darktable", "system", 20),
             ("exposure", "copy", "system", 20), ("atrous", "library", "system", 100),
             ("atrous", "darktable", "system", 500)]
    output, _ = compare("--report --chart chart.svg", [
        {"case": {"work": work}, "contender": contender, "build": build, "version": build, "ms": ms}
        for work, contender, build, ms in times])
    assert "| `gaussian` | 50 | OpenCV conda-forge | 90 | **1.8** | 2 |" in output
    assert "| `exposure` | 22 | darktable system | 20 | 0.9 (1.10 copies) | 2 |" in output
    assert "| `atrous` | 100 | darktable system | 500 | 5.0 | 4 |" in output
    assert {"gaussian", "90 OpenCV"} < {node.text for node in ElementTree.parse(machine.folder / "chart.svg").iter()}
