"""Testing before trusting: who waits for the test, what it leaves behind, and whose word quarantines."""
import json
import os
import shutil
import threading
import time

import numpy as np
import pytest

from apply.pictures import write_pfm
from drivers.faults import DEDICATED_GPU, INTEGRATED_GPU
from drivers.stage import ALONE, BYSTANDER, CULPRIT, DEVICE, LARGE, MID_CHAIN, SMALL, assert_right
from support import ServiceError, wait_until


@pytest.fixture
def stuck_in_test(make_stage):
    """A service whose test of the module has begun and will never end."""
    stage = make_stage(admitted=[BYSTANDER]).start()
    stage.faults.add("hang", module=CULPRIT)
    assert stage.run(ALONE, device="auto") == ["untested"]
    wait_until(lambda: stage.faults.calls("struck"))
    return stage


def test_auto_does_not_wait_for_a_test_and_admitted_modules_go_on_meanwhile(stuck_in_test):
    assert stuck_in_test.run(MID_CHAIN, device="auto") == [DEVICE, "untested", DEVICE]
    assert stuck_in_test.cell(CULPRIT)["state"] == "untested"


def test_an_orderly_stop_during_a_test_is_no_freeze(stuck_in_test):
    stuck_in_test.faults.clear()
    stage = stuck_in_test.restart()
    stage.assert_nothing_quarantined()
    stage.await_device(ALONE, device="auto")


def test_a_test_that_froze_the_machine_is_not_run_again_at_the_next_boot(stuck_in_test):
    stage = stuck_in_test
    stage.service.kill()
    stage.machine.settle()
    verdicts = json.loads((stage.machine.state / "verdicts.json").read_text())
    (marker,) = (entry["testing"] for entry in verdicts["entries"] if "testing" in entry)
    stage.machine.edit_state("verdicts.json", marker["boot"], "0" * 31 + "1")
    stage.faults.forget_calls()

    assert stage.start().run(MID_CHAIN) == [DEVICE, "hung", DEVICE]
    verdict = stage.await_quarantine(CULPRIT)
    assert "froze" in verdict["message"] and "retry" not in verdict
    assert CULPRIT not in stage.faults.calls("source") + stage.faults.calls("binary")


def test_a_private_broker_finishes_its_test_so_that_short_commands_reach_the_gpu(make_stage):
    machine = make_stage(admitted=[BYSTANDER]).machine
    write_pfm(machine.folder / "in.pfm", SMALL[..., :3])

    def apply(output):
        (node,) = machine.gpuctl_json("apply", "in.pfm", "-m", CULPRIT, "-o", output)["nodes"]
        machine.settle()
        return node["device"]

    assert apply("first.pfm") == "cpu"
    assert apply("second.pfm") == DEVICE


def test_verify_lifts_a_quarantine_only_once_it_no_longer_holds(stage):
    stage.faults.add("spoil", module=CULPRIT)
    assert stage.run(ALONE) == ["wrong-pixels"]
    stage.await_quarantine(CULPRIT)
    assert "wrong" in stage.machine.gpuctl("verify", CULPRIT, status=1).stdout
    stage.faults.clear()
    assert stage.restart().run(ALONE) == ["wrong-pixels"]
    with pytest.raises(ServiceError, match="FallbackRefused"):
        stage.run(ALONE, strict=True)

    stage.machine.gpuctl("verify", CULPRIT)
    assert stage.run(ALONE, device="auto") == [DEVICE]
    stage.assert_nothing_quarantined()


def test_a_damaged_file_of_verdicts_lifts_no_quarantine(stage):
    stage.faults.add("spoil", module=CULPRIT)
    assert not stage.client.verify(CULPRIT)[0]["ok"]
    stage.faults.clear()
    stage.service.stop()
    path = stage.machine.state / "verdicts.json"
    path.write_bytes(path.read_bytes()[:100])
    assert stage.start().run(MID_CHAIN, device="auto") == [DEVICE, "wrong-pixels", DEVICE]
    assert "verdicts.json" in stage.client.status()["problems"][0]


def test_a_driver_updated_under_a_running_service_is_tested_before_it_is_trusted(stage):
    stage.faults.pose(driver="pocl", driver_version="99.0")
    stage.faults.add("spoil", module=CULPRIT, x=5, y=5, width=1, height=1)
    assert stage.run(ALONE, LARGE, device="auto") == ["untested"]
    assert stage.await_quarantine(CULPRIT)["driver"] == "99.0"


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be two users")
def test_a_users_job_bars_the_module_for_that_user_and_the_services_test_for_all(make_stage):
    stage = make_stage()
    shutil.copytree(stage.machine.state, stage.machine.system_state)
    stage.start("system")
    alice, bob = stage.machine.connect(uid=1), stage.machine.connect(uid=2)
    stage.faults.add("spoil", module=CULPRIT, once=True)
    assert stage.run(ALONE, client=alice) == ["wrong-pixels"]
    wait_until(lambda: f"{CULPRIT} passed its test" in stage.machine.log)
    assert stage.run(ALONE, client=alice) == ["wrong-pixels"]
    assert stage.run(ALONE, client=bob) == [DEVICE]
    assert stage.cell(CULPRIT, bob)["state"] == "ok"

    stage.faults.add("spoil", module=CULPRIT)
    assert stage.run(ALONE, client=bob) == ["wrong-pixels"]
    stage.await_quarantine(CULPRIT)
    assert stage.cell(CULPRIT, stage.machine.connect(uid=3))["state"] == "quarantined"


@pytest.mark.parametrize("gpu", [DEDICATED_GPU, INTEGRATED_GPU], ids=["dedicated", "integrated"])
def test_a_client_that_writes_to_its_images_during_a_job_casts_no_blame(make_stage, gpu):
    stage = make_stage(gpu=gpu).start()
    client, done = stage.client, threading.Event()
    source, output = client.image(LARGE), client.blank(LARGE.shape)

    def scribble():
        while not done.wait(0.001):
            source.pixels[...] = 1 - source.pixels
            output.pixels[...] = np.nan

    scribbler = threading.Thread(target=scribble)
    scribbler.start()
    try:
        reports = [client.wait(client.submit(source, MID_CHAIN, output, device="opencl", tile=300)) for _ in range(3)]
    finally:
        done.set()
        scribbler.join()
    assert {node["device"] for report in reports for node in report["nodes"]} == {DEVICE}
    stage.assert_nothing_quarantined()


def test_a_job_in_place_is_refused_with_its_picture_intact(stage):
    image = stage.client.image(SMALL)
    stage.faults.add("spoil", module=CULPRIT)
    with pytest.raises(ServiceError, match="InvalidJob|BadBuffer"):
        stage.client.submit(image, ALONE, image, device="opencl")
    assert_right(image.pixels, SMALL)


def test_one_crash_is_forgiven_and_a_series_is_not(stage):
    reports = []
    for _ in range(3):
        stage.await_device(ALONE)
        stage.faults.add("crash", module=CULPRIT, once=True)
        reports += stage.run(ALONE)
    assert reports == ["crashed"] * 3
    wait_until(lambda: stage.machine.log.count(f"{CULPRIT} passed its test") == 3)
    assert stage.run(ALONE) == ["crashed"]
    assert [verdict["scope"] for verdict in stage.cell(CULPRIT)["verdicts"] if "retry" in verdict] == ["user"]


@pytest.mark.full
@pytest.mark.parametrize("at", ["build", "kernel"])
@pytest.mark.parametrize("admitted", [[BYSTANDER], [BYSTANDER, CULPRIT]], ids=["from the start", "after admission"])
def test_with_default_settings_a_hang_costs_under_30_seconds_once(make_stage, admitted, at):
    stage = make_stage(admitted=admitted, GPUCOMPUTE_HANG_SECONDS=None).start()
    stage.faults.add("hang", at, module=CULPRIT)
    for most_seconds in (30, 10):
        start = time.monotonic()
        assert stage.run(MID_CHAIN) == [DEVICE, "hung", DEVICE]
        assert time.monotonic() - start < most_seconds
