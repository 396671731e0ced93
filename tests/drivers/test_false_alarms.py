"""Healthy drivers are never blamed. GPC_PHOTOS=FOLDER mixes real photos into the jobs."""
import pytest

from drivers.faults import DEDICATED_GPU, Faults
from drivers.real import machine_with
from drivers.varied import Job
from modules.subject import NAMES

FULL_RUNS = [("pocl", None, range(0, 4000)), ("pocl", DEDICATED_GPU, range(4000, 7000)),
             ("pocl7", None, range(7000, 8000)), ("intelcl", None, range(8000, 9800)),
             ("rusticl", None, range(9800, 9960)), ("clover", None, range(9960, 10000))]


@pytest.mark.parametrize("driver, pose, seeds, modules", [
    pytest.param("pocl", None, range(40), ["exposure", "gaussian"], id="a few"),
    *(pytest.param(driver, pose, seeds, NAMES, id=driver + " as a GPU" * bool(pose), marks=pytest.mark.full)
      for driver, pose, seeds in FULL_RUNS),
])
def test_varied_jobs_stay_on_the_device(make_machine, driver, pose, seeds, modules):
    machine = machine_with(make_machine, driver)
    if pose:
        Faults(machine).pose(**pose)
    client = machine.connect()
    declarations = [client.declaration(module) for module in modules]
    assert [f"seed {seed}: {alarm}" for seed in seeds for alarm in Job(client, declarations, seed).alarms()] == []
    assert client.devices()[1]["jobs"] == len(seeds)
