"""Programs that reach OpenCL through OpenCV or GEGL."""
import json
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from layer.darktable import scene
from layer.running import RUN, last_run, mishap, words
from support import ROOT

OPENCV = [sys.executable, Path(__file__).with_name("opencv_program.py")]
LISTED = re.search(r"functions\[\] = {(.*?)}", (ROOT / "client/layer/opencv.c").read_text(), re.S)[1]
FUNCTIONS = re.findall(r'"(\w+)"', LISTED)
OPERATIONS = ["box-blur", "brightness-contrast", "gaussian-blur", "mono-mixer", "vignette", "weighted-blend"]
PROPERTIES = {"brightness-contrast": ["brightness=0.2"], "exposure": ["exposure=1"], "gaussian-blur": ["filter=fir"]}


@pytest.fixture
def opencv(make_machine):
    return make_machine(drivers=["pocl"], env={"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_OPENCL_CACHE_ENABLE": 0})


def runs(machine):
    modules = json.loads((machine.state / "programs.json").read_text())["modules"]
    return {module["name"]: module["last"]["backend"] for module in modules}


@pytest.mark.full
def test_every_function_of_opencv_that_is_refused_gives_the_cpus_pixels(opencv):
    opencv.gpuctl("disable", "all")
    distances = json.loads(opencv.run(*RUN, *OPENCV, *FUNCTIONS).stdout)
    assert distances == dict.fromkeys(FUNCTIONS, 0)
    assert runs(opencv) == dict.fromkeys(FUNCTIONS, "cpu")


def test_opencv_obeys_a_rule_by_our_name_or_by_one_learned_from_use(opencv):
    assert "unknown module" in opencv.gpuctl("disable", "flip2", status=1).stderr
    opencv.gpuctl("disable", "gaussian")
    opencv.run(*RUN, *OPENCV, "GaussianBlur", "pyrDown", "transpose")
    assert runs(opencv) == {"GaussianBlur": "cpu", "pyrDown": "opencl", "transpose": "opencl"}

    for name in "pyrdown", "transpose":
        opencv.gpuctl("disable", name)
    result = opencv.run(*RUN, *OPENCV, "pyrDown", "transpose")
    assert json.loads(result.stdout) == {"pyrDown": 0, "transpose": 0}
    assert last_run(opencv, "pyrDown")["reason"] == "rule"
    assert last_run(opencv, "transpose")["device"] == "pocl-0"
    assert "transpose is disabled, but only observed: this module's fallback has not been tested" in result.stderr


def test_the_reminder_says_that_our_test_does_not_cover_the_programs_kernel(opencv):
    opencv.gpuctl("disable", "gaussian")
    opencv.run(*RUN, *OPENCV, "GaussianBlur")
    opencv.edit_state("rules.json", opencv.gpuctl_json("devices")[1]["fingerprint"], "0123456789abcdef")
    assert "Our test says nothing of OpenCV's GaussianBlur" in words(opencv.gpuctl("status").stdout)


def test_opencv_is_only_observed_where_it_is_set_to_raise_errors(opencv):
    opencv.gpuctl("disable", "all")
    result = opencv.run(*RUN, *OPENCV, "pyrDown", env={"OPENCV_OPENCL_RAISE_ERROR": 1})
    assert "OpenCV is only observed" in result.stderr and runs(opencv) == {"pyrDown": "opencl"}


def gegl(machine, operations, through=RUN, opencl="cpu", env=(), status=0):
    Image.fromarray(np.uint8(scene() * 255)).save(machine.folder / "in.png")
    chain = [word for name in operations for word in (f"gegl:{name}", *PROPERTIES.get(name, []))]
    env = {"GEGL_USE_OPENCL": opencl, **dict(env)}
    result = machine.run(*through, "gegl", "in.png", "-o", "out.png", "--", *chain, env=env, status=status)
    assert "Error in" not in result.stderr and "GLib-GObject" not in result.stderr
    return np.asarray(Image.open(machine.folder / "out.png"), int)


@pytest.mark.parametrize("name", ["exposure", *(pytest.param(name, marks=pytest.mark.full) for name in OPERATIONS)])
def test_an_operation_of_gegl_goes_to_the_cpu_between_two_that_stay(pocl_machine, name):
    chain = ["invert-linear", name, "invert-linear"]
    expected = gegl(pocl_machine, chain, through=(), opencl="no")
    gegl(pocl_machine, chain)
    assert runs(pocl_machine)[name] == "opencl"
    trap = mishap(crash_in="!(gegl_invert_linear|*_to_*)")
    gegl(pocl_machine, chain, env=trap, status=-signal.SIGSEGV)

    pocl_machine.gpuctl("disable", name)
    (pocl_machine.state / "programs.json").unlink()
    pixels = gegl(pocl_machine, chain, env=trap)
    assert expected.std() > 10 and np.abs(pixels - expected).max() <= 1
    assert (runs(pocl_machine)[name], runs(pocl_machine)["invert-linear"]) == ("cpu", "opencl")


@pytest.mark.full
def test_a_kernel_of_gegl_that_names_no_operation_is_only_observed(pocl_machine):
    command = [*RUN, "gegl", "-o", "out.png", "--", "gegl:cell-noise", "gegl:crop", "width=64", "height=64"]
    pocl_machine.run(*command, env={"GEGL_USE_OPENCL": "cpu"})
    pocl_machine.gpuctl("disable", "kernel_noise")
    said = pocl_machine.run(*command, env={"GEGL_USE_OPENCL": "cpu"}).stderr
    assert "kernel_noise is disabled, but only observed: this module's fallback has not been tested" in words(said)
