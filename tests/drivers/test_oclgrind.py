"""Oclgrind sees races and stray accesses, but is too slow for the self-test's pictures. So these are tiny jobs on a
worker with no broker. The worker checks jobs of that size whole."""
import numpy as np
import pytest

from drivers.faults import DEDICATED_GPU, Faults
from drivers.real import machine_with
from drivers.worker import Worker
from modules.subject import NAMES, Subject

HEIGHT, WIDTH = 9, 14


@pytest.fixture
def machine(make_machine):
    return machine_with(make_machine, "oclgrind", OCLGRIND_DATA_RACES=1, OCLGRIND_CHECK_API=1)


def between_copies(job):
    """The planes that the host unpacks and packs have padded rows, in which a stray access would not show."""
    copy = {"module": "exposure", "parameters": "ev=0"}
    return {**job, "nodes": [copy, *job["nodes"], copy]}


def run_every_case(machine, module):
    """Gives the failures, and what Oclgrind wrote."""
    subject = Subject(machine.connect(), module)
    cpu, device = Worker.cpu(machine), Worker.opencl(machine, machine.vendors / "oclgrind.icd")
    picture = subject.picture(HEIGHT, WIDTH)
    picture[0, :3, 0] = np.nan, np.inf, -1e30  # where an index comes from a value, these must not lead astray
    variants = [(*variant, 0) for variant in subject.variants(HEIGHT, WIDTH)]
    failures = []
    for case, inputs, tile in [*variants, (*variants[0][:2], 8)]:
        result = cpu.task("measure", job=cpu.job(picture, module, case, inputs))
        output = np.zeros((result["canvas_height"], result["canvas_width"], result["channels"]), np.float32)
        job = between_copies(device.job(picture, module, case, inputs, output))
        reply = device.task("run", job={**job, "tile": tile})
        failures += [f"{case}: {reply['message']}"] if reply["type"] == "failed" else []
    return failures, "\n".join(line for line in machine.log.splitlines() if not line.startswith("gpucomputed["))


@pytest.mark.parametrize("module", [pytest.param(name, marks=() if name == "liquify" else pytest.mark.full)
                                    for name in NAMES])
def test_a_module_is_right_and_has_no_race_and_no_stray_access(machine, module):
    assert run_every_case(machine, module) == ([], "")


def test_so_are_the_kernels_that_unpack_and_pack_for_a_dedicated_gpu(machine):
    Faults(machine).pose(**DEDICATED_GPU)
    assert run_every_case(machine, "exposure") == ([], "")


@pytest.mark.parametrize("store, words", [("OUT(0, AT(0, x + 1, y));", "Invalid read"),
                                          ("k->out[0].data[0] = x;", "data race")])
def test_a_race_or_a_stray_access_would_show(machine, store, words):
    Faults(machine).add("mangle", "source", find="OUT(0, (IN(0) - u.black) * u.gain);", replace=store)
    assert words in run_every_case(machine, "exposure")[1]
