"""A running service whose PoCL poses as a GPU and obeys the fault layer."""
import shutil

import numpy as np

from drivers.faults import DEDICATED_GPU, Faults
from modules.subject import scene
from support import Machine

DEVICE = "pocl-0"
SMALL = scene(61, 83)  # checked whole
LARGE = scene(540, 600)  # only sampled

# The two modules that are cheapest to compile and test.
CULPRIT, BYSTANDER = "exposure", "gaussian"
ALONE, MID_CHAIN = [CULPRIT], [BYSTANDER, CULPRIT, BYSTANDER]


class Stage:
    def __init__(self, machine, gpu=DEDICATED_GPU):
        self.machine = machine
        self.faults = Faults(machine)
        self.faults.pose(driver="pocl", **gpu)
        self.service = self.client = None

    def start(self, mode="session", **env):
        self.service = self.machine.start_service(mode, env)
        self.client = self.machine.connect()
        self.client.call("Manager1.WaitUntilProbed")
        return self

    def restart(self, **env):
        self.service.stop()
        return self.start(**env)

    def inherit(self, other):
        """Takes over the verdicts and compiled kernels of a machine that has stopped."""
        shutil.copytree(other.state, self.machine.state, ignore=shutil.ignore_patterns("history.*"))
        shutil.copytree(other.cache, self.machine.cache)

    def run(self, chain, picture=SMALL, client=None, device="opencl", **keys):
        """Checks the pixels, and gives for each node its reason, or else its device."""
        client = client or self.client
        pixels, nodes = client.run(picture, chain, device=device, **keys)
        assert_right(pixels, client.run(picture, chain, device="cpu")[0])
        assert all((node["backend"] == "cpu") == bool(node["reason"]) for node in nodes), nodes
        return [node["reason"] or node["device"] for node in nodes]

    def cell(self, module, client=None):
        return (client or self.client).cells(module)[0]

    def await_quarantine(self, module):
        """The verdict of the service's own test."""
        return self.client.wait_until(
            lambda: [each for each in self.cell(module)["verdicts"] if each["scope"] == "everyone" and "reason" in each]
        )[0]

    def await_device(self, chain, device="opencl"):
        """Runs the chain, with right pixels each time, until all of it is on the device."""
        self.client.wait_until(lambda: self.run(chain, device=device) == [DEVICE] * len(chain))

    def assert_nothing_quarantined(self):
        assert self.client.status()["verdicts"] == []

    def assert_same_broker(self):
        assert self.service.process.poll() is None and self.client.status()["pid"] == self.service.pid


def assert_right(pixels, expected):
    np.testing.assert_allclose(pixels, expected, rtol=1e-4, atol=1e-4)


def admit(folder, gpu, modules, earlier):
    """A stopped machine on which these modules have passed their test, as have those of `earlier`."""
    with Machine(folder, drivers=["pocl"], shared_cache=False) as machine:
        stage = Stage(machine, gpu)
        if earlier:
            stage.inherit(earlier)
        assert all(result["ok"] for result in stage.start().client.verify(*modules))
    return machine
