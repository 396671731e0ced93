"""examples/, built with CMake against an installation."""
import os
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageGrab

from support import ROOT, wait_until

STRICT = "-Wall -Wextra -Werror"


@pytest.fixture(scope="module")
def examples(installation, tmp_path_factory):
    return installation.build(ROOT / "examples", tmp_path_factory.mktemp("examples"), f"-DCMAKE_C_FLAGS={STRICT}",
                              f"-DCMAKE_CXX_FLAGS={STRICT} -pedantic")


@pytest.mark.parametrize("example, words", [
    ("blocking", "0.5 became 1 on cpu\n"), ("event_loop", "showing sigma 8"), ("tiles", "the tile at 768,512 read"),
    ("libuv_loop", "-1 ev: 0.125\n+0 ev: 0.25\n+1 ev: 0.5\n"), ("qt_loop", "0.25 became 0.375\n")])
def test_an_example_runs(examples, machine, example, words):
    assert words in machine.run(examples / example).stdout


def test_a_module_is_tried_from_its_build_tree(examples, machine):
    assert machine.gpuctl_json("modules", "glow", env={"GPUCOMPUTE_MODULE_PATH": examples / "modules"})


@pytest.fixture
def display(machine):
    reading, writing = os.pipe()
    server = machine.spawn("Xvfb", "-displayfd", writing, "-screen", 0, "800x600x24", "-nolisten", "tcp",
                           "-noreset",  # or it would turn the viewer away for a moment after each screenshot
                           pass_fds=[writing], stderr=subprocess.DEVNULL)
    os.close(writing)
    with open(reading) as number:
        machine.env["DISPLAY"] = f":{int(number.readline())}"
    yield machine.env["DISPLAY"]
    server.terminate()  # so that it removes its socket
    server.wait()


def test_the_viewer_follows_its_slider_and_a_rule_that_someone_else_makes(examples, machine, display):
    def screen():
        return np.asarray(ImageGrab.grab(xdisplay=display))

    def shows_grey(ev):
        level = 255 * (1.055 * (((100 / 255 + 0.055) / 1.055) ** 2.4 * 2 ** ev) ** (1 / 2.4) - 0.055)
        return np.abs(screen()[100, 100] - level).max() <= 1

    def jobs():
        return len(machine.gpuctl_json("jobs"))

    Image.new("RGB", (300, 300), (100, 100, 100)).save(machine.folder / "grey.png")
    machine.start_service()
    viewer = machine.spawn(examples / "viewer", machine.folder / "grey.png", "exposure",
                           env={"NO_AT_BRIDGE": 1, "GSETTINGS_BACKEND": "memory"})
    wait_until(lambda: shows_grey(0.7))
    machine.run("xdotool", "search", "--sync", "--name", "gpucompute viewer", "windowfocus", "--sync")
    machine.run("xdotool", "key", "Page_Up", "Page_Up", "Page_Up")  # half a stop each
    wait_until(lambda: shows_grey(-0.8))

    before = jobs()
    machine.gpuctl("disable", "exposure")
    wait_until(lambda: jobs() > before)
    assert viewer.poll() is None
