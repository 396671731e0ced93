"""`auto` never waits for a compiler, yet short commands come to reach a GPU. PoCL poses as one."""
import json
import os
import signal

from drivers.faults import DEDICATED_GPU, Faults


def short_command(machine, picture, chain="exposure"):
    client = machine.connect()
    nodes = client.run(picture, chain)[1]
    client.close()
    machine.settle()
    return [(node["backend"], node["reason"]) for node in nodes]


def last_survey(machine):
    history = machine.state / "history.json"
    return [entry["stamp"] for entry in json.loads(history.read_text())["entries"] if "gpu" in entry]


def test_the_second_short_command_runs_on_the_gpu(pocl_machine, picture):
    Faults(pocl_machine).pose(**DEDICATED_GPU)
    assert short_command(pocl_machine, picture) == [("cpu", None)]
    assert short_command(pocl_machine, picture, ["exposure", "gaussian"]) == [("opencl", None), ("cpu", "untested")]
    assert short_command(pocl_machine, picture, "gaussian") == [("opencl", None)]


def test_without_a_gpu_the_drivers_are_probed_once_and_again_only_after_a_change(pocl_machine, picture):
    assert short_command(pocl_machine, picture) == [("cpu", None)]
    [first] = last_survey(pocl_machine)
    assert short_command(pocl_machine, picture) == [("cpu", None)]
    assert last_survey(pocl_machine) == [first]
    Faults(pocl_machine).pose(**DEDICATED_GPU)
    short_command(pocl_machine, picture)
    assert short_command(pocl_machine, picture) == [("opencl", None)]


def test_a_job_for_cpu_starts_no_driver(pocl_machine, picture):
    client = pocl_machine.connect()
    client.run(picture, "exposure", device="cpu")
    client.close()
    pocl_machine.settle()
    assert last_survey(pocl_machine) == []


def test_an_auto_job_does_not_wait_for_a_compiler_that_hangs(make_machine, picture):
    machine = make_machine(drivers=["pocl"], shared_cache=False, env={"GPUCOMPUTE_HANG_SECONDS": 10000})
    faults = Faults(machine)
    faults.pose(**DEDICATED_GPU)
    faults.add("hang", at="build", module="exposure")
    machine.start_service()
    client = machine.connect()
    client.devices()
    for _ in range(2):
        [node] = client.run(picture, "exposure")[1]
        assert (node["backend"], node["reason"]) == ("cpu", "untested")
        client.wait_until(lambda: faults.calls("struck"))


def test_no_job_waits_behind_the_repeated_test_of_a_module_that_failed(make_machine, picture):
    machine = make_machine(drivers=["pocl"], shared_cache=False, env={"GPUCOMPUTE_HANG_SECONDS": 10000})
    faults = Faults(machine)
    client = machine.connect()
    client.run(picture, "exposure", device="opencl", strict=True)
    faults.add("spoil", module="exposure")
    faults.add("hang", at="build", module="exposure")  # the spoilt program is dropped, so the test must compile
    assert client.run(picture, "exposure", device="opencl")[1][0]["reason"] == "wrong-pixels"
    client.wait_until(lambda: faults.calls("source").count("exposure") == 2)
    assert client.run(picture, "gaussian", device="opencl")[1][0]["backend"] == "opencl"


def test_verify_does_not_take_the_result_of_a_test_that_began_before_it(make_machine):
    machine = make_machine(drivers=["pocl"], shared_cache=False, crashes=True)
    faults = Faults(machine)
    faults.add("hang", at="build", module="exposure", once=True)
    service, client = machine.start_service(), machine.connect()
    earlier = client.call("Manager1.Verify", "ass", ["exposure"], "all")
    client.wait_until(lambda: faults.calls("struck"))
    later = client.call("Manager1.Verify", "ass", ["exposure"], "all")
    [tester] = service.workers("serve")
    os.kill(tester, signal.SIGKILL)
    assert [client.wait(job)["results"][0].get("reason") for job in (earlier, later)] == ["crashed", None]
    assert client.cells("exposure")[0]["state"] == "ok"
