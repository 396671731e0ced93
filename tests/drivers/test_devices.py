"""Faults of a whole device or driver: memory, dead contexts, sleep, unplugging, and enumeration."""
import shutil
from pathlib import Path

import numpy as np
import pytest
from gi.repository import GLib

from drivers.faults import MB
from drivers.stage import ALONE, BYSTANDER, CULPRIT, DEVICE, LARGE, MID_CHAIN, SMALL, assert_right
from drivers.worker import Worker
from support import wait_until

ADMITTED = pytest.mark.parametrize("admitted", [pytest.param([], id="from the start", marks=pytest.mark.full),
                                                pytest.param([BYSTANDER, CULPRIT], id="after admission")])
CHAINS = pytest.mark.parametrize("chain", [pytest.param(ALONE, id="alone", marks=pytest.mark.full),
                                           pytest.param(MID_CHAIN, id="chain")])


@ADMITTED
@CHAINS
@pytest.mark.parametrize("shortage", [{"max_allocation": 1 * MB}, {"memory": 8 * MB}, {"free": 4 * MB}, None],
                         ids=["small allocations", "small device", "taken by others", "found at the launch"])
def test_short_memory_means_smaller_tiles(make_stage, admitted, chain, shortage):
    stage = make_stage(admitted=admitted)
    if shortage:
        stage.faults.pose(driver="pocl", **shortage)
    else:
        stage.faults.add("fail", status=-4, min_pixels=100_000)
    client = stage.start().client
    source, output = client.image(LARGE), client.blank(LARGE.shape)
    report = client.wait(client.submit(source, chain, output, device="opencl"))
    assert {node["device"] for node in report["nodes"]} == {DEVICE} and report["tiles"] > 1
    assert_right(output.pixels, client.run(source, chain, device="cpu")[0])
    stage.assert_nothing_quarantined()


def test_a_tile_whose_last_allocation_is_refused_is_not_tried_for_ever(make_stage):
    stage = make_stage(admitted=[])
    grey = np.full((256, 256, 1), 128, np.uint8)
    stage.faults.pose(driver="pocl", free=23 * grey.size)  # enough for the planes, but not for the output beside them
    worker = Worker.opencl(stage.machine, stage.machine.vendors / "pocl.icd")
    worker.start("run", job=worker.job(grey, "sharpen", "sigma=0.3", output=np.zeros((256, 256, 4), np.float32)))
    while (message := worker.next())["type"] not in ("done", "failed"):
        assert len(stage.faults.calls("refused")) < 20
    assert message["tiles"] > 1


@ADMITTED
@CHAINS
def test_no_memory_at_all_means_cpu_for_as_long_as_it_lasts(make_stage, admitted, chain):
    stage = make_stage(admitted=admitted).start()
    stage.faults.pose(driver="pocl", free=0)
    assert stage.run(chain) == ["out-of-memory"] * len(chain)
    stage.assert_nothing_quarantined()
    stage.faults.pose(driver="pocl", free=1024 * MB)
    assert stage.run(chain) == [DEVICE] * len(chain)


@CHAINS
def test_a_dead_context_is_replaced_and_blames_no_module(stage, chain):
    for _ in range(4):
        stage.await_device(chain)
        stage.faults.kill_contexts()
        stage.faults.forget_calls()
        assert set(stage.run(chain)) <= {"device-lost", DEVICE}
        assert stage.faults.calls("struck")
        stage.assert_nothing_quarantined()
    stage.await_device(chain, device="auto")
    stage.assert_same_broker()


@pytest.mark.parametrize("mode", ["session", pytest.param("system", marks=pytest.mark.full)])
def test_a_suspend_ends_jobs_on_cpu_and_the_device_is_back_after_it(make_stage, mode):
    stage = make_stage()
    stage.machine.start_bus("system", '<policy context="default"><allow own="org.freedesktop.login1"/></policy>')
    logind = stage.machine.connect("system")
    logind.call("org.freedesktop.DBus.RequestName", "su", "org.freedesktop.login1", 0,
                destination="org.freedesktop.DBus")

    def prepare_for_sleep(asleep):
        logind.connection.emit_signal(None, "/org/freedesktop/login1", "org.freedesktop.login1.Manager",
                                      "PrepareForSleep", GLib.Variant("(b)", (asleep,)))

    client = stage.start(mode).client
    assert stage.run(MID_CHAIN) == [DEVICE] * 3
    stage.faults.add("hang", module=CULPRIT, once=True)
    output = client.blank(SMALL.shape)
    job = client.submit(client.image(SMALL), MID_CHAIN, output, device="opencl")
    wait_until(lambda: stage.faults.calls("struck"))
    prepare_for_sleep(True)
    assert [node["reason"] for node in client.wait(job)["nodes"]] == ["device-lost"] * 3
    assert_right(output.pixels, client.run(SMALL, MID_CHAIN, device="cpu")[0])
    wait_until(lambda: not stage.service.workers("serve"))

    stage.faults.kill_contexts()
    stage.faults.forget_calls()
    prepare_for_sleep(False)
    stage.await_device(MID_CHAIN, device="auto")
    assert stage.faults.calls("struck") == []
    assert client.devices()[1]["crashes"] == 0
    stage.assert_nothing_quarantined()


@CHAINS
def test_a_device_that_goes_away_is_used_again_when_it_is_back(stage, chain):
    assert stage.run(chain) == [DEVICE] * len(chain)
    stage.faults.unplug()
    assert stage.run(chain) == stage.run(chain, device="auto") == ["device-lost"] * len(chain)
    stage.client.wait_until(lambda: stage.run(chain) and stage.client.devices()[1]["health"] == "lost")
    stage.assert_nothing_quarantined()

    stage.faults.clear()
    stage.await_device(chain)
    assert stage.client.devices()[1]["health"] == "ok"
    stage.assert_same_broker()


def test_a_device_that_is_missing_at_the_start_is_found_later(make_stage):
    stage = make_stage()
    stage.faults.unplug()
    assert stage.start().run(MID_CHAIN) == ["device-lost"] * 3
    stage.faults.clear()
    stage.await_device(MID_CHAIN)


def test_a_driver_that_is_installed_or_removed_is_noticed_unasked(make_stage):
    stage = make_stage()
    icd = stage.machine.vendors / "pocl.icd"
    library = icd.read_text().strip()
    icd.unlink()
    assert [device["id"] for device in stage.start().client.devices()] == ["cpu"]
    stage.machine.add_icd(icd.name, library)
    wait_until(lambda: len(stage.client.devices()) == 2)
    assert stage.run(ALONE, device="auto") == [DEVICE]
    icd.unlink()
    wait_until(lambda: stage.client.devices()[1]["health"] == "lost")
    assert stage.run(ALONE, device="auto") == ["device-lost"]


def test_a_folder_of_drivers_that_is_made_or_made_anew_is_noticed_by_auto_jobs(make_stage):
    stage = make_stage()
    vendors, spare = stage.machine.vendors, stage.machine.folder / "spare"
    vendors.rename(spare)
    stage.start()
    for _ in range(2):
        shutil.copytree(spare, vendors)
        stage.client.wait_until(lambda: stage.client.run(SMALL, ALONE)[1][0]["device"] == DEVICE)
        shutil.rmtree(vendors)
        wait_until(lambda: stage.client.devices()[1]["health"] == "lost")


@pytest.mark.parametrize("at, status", [("context", -5), ("context", -6), ("build", -6)])
def test_a_lack_of_memory_before_any_kernel_runs_is_held_against_nothing(make_stage, at, status):
    stage = make_stage(admitted=[BYSTANDER])
    shutil.rmtree(stage.machine.cache)
    stage.faults.add("fail", at, status=status)
    assert stage.start().run([BYSTANDER], LARGE) == ["out-of-memory"]
    assert len(stage.faults.calls("struck")) <= 2, "smaller tiles are no cure"
    assert stage.run([CULPRIT]) == ["out-of-memory"]
    stage.assert_nothing_quarantined()
    assert (stage.client.devices()[1]["health"], stage.client.devices()[1]["crashes"]) == ("ok", 0)
    stage.faults.clear()
    assert stage.run([BYSTANDER]) == [DEVICE]


@pytest.mark.parametrize("action, state", [("crash", "crashed"), ("hang", "hung")])
def test_a_driver_that_dies_while_it_lists_its_devices_costs_no_other(make_stage, action, state):
    stage = make_stage(drivers=["clover"], GPUCOMPUTE_HANG_SECONDS=6)
    stage.faults.add(action, "devices", driver="Mesa")
    assert stage.start().run(MID_CHAIN, device="auto") == [DEVICE] * 3
    states = {Path(driver["icd"]).name: driver["state"] for driver in stage.client.status()["drivers"]}
    assert states == {"mesa.icd": state, "pocl.icd": "ok"}


@pytest.mark.parametrize("at", ["context", "build", pytest.param("kernel", marks=pytest.mark.full)])
def test_a_device_on_which_everything_crashes_is_blamed_as_a_whole_and_left_alone(stage, at):
    stage.faults.add("crash", at)
    assert stage.run(MID_CHAIN) == ["crashed"] * 3
    stage.client.wait_until(lambda: stage.client.devices()[1]["health"] == "failed")
    assert [verdict.get("module") for verdict in stage.client.status()["verdicts"]] == [None]
    stage.faults.forget_calls()
    for _ in range(10):
        assert stage.run(MID_CHAIN, device="auto") == ["crashed"] * 3
    assert len(stage.faults.calls("struck")) <= 2  # the device's next try may have come due

    stage.faults.clear()
    assert stage.client.verify(CULPRIT)[0]["ok"]
    assert stage.run(MID_CHAIN, device="auto") == [DEVICE] * 3
