"""One picture and chain on two devices."""
import json

import numpy as np
import pytest

from apply.pictures import noise, read, read_pfm, write_pfm
from drivers.faults import Faults

PICTURE = noise(3, np.float32)


@pytest.fixture
def compare(pocl_machine):
    write_pfm(pocl_machine.folder / "in.pfm", PICTURE)
    return lambda *arguments, **options: pocl_machine.gpuctl("compare", "in.pfm", *arguments, **options)


@pytest.mark.full
def test_the_figures_and_the_picture_are_those_of_the_two_results(pocl_machine, compare):
    """The driver errs by less than the module's tolerance, so it is trusted, and the chain then magnifies that."""
    Faults(pocl_machine).add("spoil", module="gaussian", add=3e-7, x=10, y=20, width=15, height=5)
    write_pfm(pocl_machine.folder / "in.pfm", np.full_like(PICTURE, 0.5))
    chain = ["-m", "gaussian", "-m", "exposure:black=0.5,ev=10", "-m", "exposure:ev=6"]
    for device in "opencl", "cpu":
        pocl_machine.gpuctl("apply", "in.pfm", *chain, "--device", device, "--strict", "-o", f"{device}.pfm")
    theirs, ours = (read_pfm(pocl_machine.folder / f"{device}.pfm").astype(float) for device in ("opencl", "cpu"))
    apart = np.abs(theirs - ours)
    beyond = (apart > 1e-3 * (1 + np.abs(ours))).any(axis=2)
    assert beyond[20:25, 10:25].all()

    report = json.loads(compare(*chain, "--json", "-o", "difference.pfm").stdout)
    assert [{node["backend"] for node in run["nodes"]} for run in report["runs"]] == [{"opencl"}, {"cpu"}]
    assert report["largest"] == pytest.approx(apart.max()) == apart[report["y"], report["x"]].max()
    assert report["mean"] == pytest.approx(apart.mean())
    assert report["beyond_tolerance"] == beyond.sum()
    assert np.allclose(read_pfm(pocl_machine.folder / "difference.pfm"), apart)

    assert "The devices disagree" in compare(*chain, "-o", "difference.png").stdout
    assert np.array_equal(read(pocl_machine.folder / "difference.png")[..., 0] == 255, beyond)


def test_a_healthy_device_agrees(compare):
    assert "The devices agree" in compare("-m", "gaussian").stdout


def test_a_module_that_fell_back_is_not_passed_off_as_agreeing(pocl_machine, compare):
    pocl_machine.gpuctl("disable", "gaussian")
    said = compare("-m", "gaussian", "-m", "exposure").stdout
    assert "gaussian ran on one device both times" in said and "agree" not in said
    assert "nothing was compared" in compare("-m", "gaussian", status=1).stderr


def test_apply_reports_a_fallback_and_strict_refuses_it(pocl_machine, compare):
    pocl_machine.gpuctl("disable", "gaussian")
    arguments = ["apply", "in.pfm", "-m", "gaussian", "-m", "exposure", "--device", "opencl"]
    nodes = pocl_machine.gpuctl_json(*arguments, "-o", "out.pfm")["nodes"]
    assert [(node["backend"], node["reason"]) for node in nodes] == [("cpu", "rule"), ("opencl", None)]
    assert "gaussian" in pocl_machine.gpuctl(*arguments, "--strict", "-o", "strict.pfm", status=1).stderr
    assert not (pocl_machine.folder / "strict.pfm").exists()
