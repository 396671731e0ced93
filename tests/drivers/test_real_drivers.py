"""Real drivers, with no fault injected."""
import shutil

import numpy as np
import pytest

from drivers.faults import DEDICATED_GPU, Faults
from drivers.real import FROM_CONDA, machine_with
from drivers.stage import SMALL
from modules.subject import NAMES
from support import BUILD

full = pytest.mark.full


def in_ci_and_in_full(driver, *cheap):
    return [pytest.param(driver, cheap, id=f"{driver}, cheap modules"),
            pytest.param(driver, NAMES, id=driver, marks=full)]


def assert_all_pass(machine, modules):
    client = machine.connect()
    results = [result for module in modules for result in client.verify(module)]
    assert [result for result in results if not result["ok"]] == []
    assert [result["module"] for result in results] == list(modules)


@pytest.mark.parametrize("driver, modules", [
    *in_ci_and_in_full("rusticl", "exposure"),
    *in_ci_and_in_full("clover", "exposure"),
    pytest.param("oclgrind", ["exposure"], id="oclgrind", marks=full),
    *(pytest.param(driver, NAMES, id=driver, marks=full) for driver in ("pocl", *FROM_CONDA)),
])
def test_modules_pass_their_test(make_machine, driver, modules):
    assert_all_pass(machine_with(make_machine, driver), modules)


@pytest.mark.parametrize("driver, modules", [
    *in_ci_and_in_full("rusticl", "exposure"), *(pytest.param(driver, NAMES, id=driver, marks=full) for driver in
                                                 ("pocl", "clover"))])
def test_they_pass_it_too_with_the_kernels_and_transfers_that_a_dedicated_gpu_gets(make_machine, driver, modules):
    machine = machine_with(make_machine, driver)
    Faults(machine).pose(**DEDICATED_GPU)
    assert_all_pass(machine, modules)


def test_rusticls_loop_limit_is_caught_and_the_reproducer_shows_it_to_the_vendor(make_machine, tmp_path):
    machine = make_machine(drivers=["pocl", "rusticl"], shared_cache=False,
                           env={"GPUCOMPUTE_MODULE_PATH": BUILD / "tests/longloop"})
    client = machine.connect()
    right, _ = client.run(SMALL, "longloop", device="cpu")
    for device, reason in (("rusticl", "wrong-pixels"), ("pocl", None)):
        pixels, (node,) = client.run(SMALL, "longloop", device=device)
        assert (node["reason"], node["backend"]) == (reason, "cpu" if reason else "opencl")
        np.testing.assert_allclose(pixels, right, atol=1e-6)
    assert {cell["device"]: cell["state"] for cell in client.cells("longloop")} == {
        "pocl-0": "ok", "rusticl-0": "quarantined"}
    client.close()
    machine.settle()

    machine.gpuctl("report", "longloop", "--reproducer", "bug")
    (source,) = machine.folder.glob("bug/**/reproduce.c")
    alone = shutil.copytree(source.parent, tmp_path / "alone")
    machine.run("cc", "reproduce.c", "-o", "reproduce", "-lOpenCL", cwd=alone)
    for icd, status, words in (("rusticl.icd", 1, ": 17 wrong values"), ("pocl.icd", 0, ": 0 wrong values")):
        assert words in machine.run("./reproduce", cwd=alone, status=status,
                                    env={"OCL_ICD_VENDORS": machine.vendors / icd}).stdout
