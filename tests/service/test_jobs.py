"""Every job ends exactly once, in its turn, whatever happens to the cpu worker."""
import os
import signal

import numpy as np
import pytest

from support import wait_until


@pytest.fixture
def service(machine):
    return machine.start_service()


def states(client):
    return {job["id"]: job["state"] for job in client.call("Compute1.ListJobs")}


@pytest.mark.parametrize("mode", ["private", "session", "system"])
def test_a_chain_runs_in_every_mode_and_is_reported_by_its_modules_own_names(machine, picture, mode):
    if mode != "private":
        machine.start_service(mode)
    client = machine.connect()
    pixels, nodes = client.run(picture, ["EXPOSURE.cl:ev=2", "Gaussian Blur:sigma=0"])
    np.testing.assert_allclose(pixels[..., :3], 4 * picture[..., :3], rtol=1e-6)
    assert [(node["module"], node["device"], node["reason"]) for node in nodes] == [
        ("exposure", "cpu", None), ("gaussian", "cpu", None)]
    assert client.status()["mode"] == mode


def test_asking_for_opencl_without_a_driver_falls_back_and_says_so(machine, picture):
    [node] = machine.connect().run(picture, "exposure", device="opencl")[1]
    assert (node["device"], node["reason"]) == ("cpu", "device-lost") and "no OpenCL device" in node["detail"]


def test_a_buffer_released_early_lasts_until_its_job_ends(machine, service, picture, stalled):
    client = machine.connect()
    source, output = client.image(picture), client.blank(picture.shape)
    with stalled(service):
        job = client.submit(source, "exposure:ev=0", output)
        client.release(source)
        client.release(output)
    client.wait(job)
    np.testing.assert_array_equal(output.pixels, picture)


def test_a_queued_job_can_be_cancelled_once(machine, service, picture, stalled, refused):
    client = machine.connect()
    source, output = client.image(picture), client.image(picture)
    with stalled(service):
        *others, last = [client.submit(source, "exposure", output) for _ in range(5)]
        client.call("Compute1.Cancel", "t", last)
        with refused("Cancelled"):
            client.wait(last)
        with refused("UnknownJob"):
            client.call("Compute1.Cancel", "t", last)
    assert all(client.wait(job)["nodes"] for job in others)


def test_a_running_job_reports_progress_and_can_be_cancelled(machine, refused):
    client = machine.connect()
    source, output = client.blank((3000, 3000), np.uint8), client.blank((3000, 3000), np.uint8)
    job = client.submit(source, ["gaussian:sigma=3"] * 16, output, tile=16)
    progress = client.wait_until(lambda: [arguments for name, _, arguments in client.signals if name == "JobProgress"])
    client.call("Compute1.Cancel", "t", job)
    with refused("Cancelled"):
        client.wait(job)
    assert progress[0][0] == job and 0 <= progress[0][1] < 1


def test_a_long_queue_holds_up_no_other_client(machine, service, picture, stalled):
    export, preview = machine.connect(), machine.connect()
    images = [(client, client.image(picture), client.image(picture)) for client in (export, preview)]
    preview.call("Compute1.Monitor", "b", True)
    with stalled(service):
        many, few = [[client.submit(source, "exposure", output) for _ in range(count)]
                     for (client, source, output), count in zip(images, (200, 3))]
        assert [states(preview)[job] for job in (many[3], many[4], few[0])] == ["running", "queued", "running"]
    preview.wait_until(lambda: sum(name == "JobSeen" for name, _, _ in preview.signals) == 203)
    order = [arguments[0]["id"] for name, _, arguments in preview.signals if name == "JobSeen"]
    assert sorted(order) == many + few
    assert order.index(few[0]) < order.index(many[-1])


def test_a_worker_that_is_far_behind_loses_no_message(machine, service, picture, stalled):
    client = machine.connect()
    source, output = client.image(picture), client.blank(picture.shape)
    chains = [[("blendop:" + " " * 800, {"with": client.image(picture)}) for _ in range(50)] for _ in range(4)]
    with stalled(service):  # these are more than its socket holds
        jobs = [client.submit(source, chain, output) for chain in chains]
    assert all(len(client.wait(job)["nodes"]) == 50 for job in jobs)


def test_jobs_outlive_the_death_of_the_cpu_worker(machine, service, picture, stalled):
    client = machine.connect()
    source, outputs = client.image(picture), [client.blank(picture.shape) for _ in range(6)]
    with stalled(service) as worker:
        jobs = [client.submit(source, "exposure:ev=0", output) for output in outputs]
        os.kill(worker, signal.SIGKILL)
    for job, output in zip(jobs, outputs):
        client.wait(job)
        np.testing.assert_array_equal(output.pixels, picture)
    cpu = client.devices()[0]
    assert cpu["crashes"] == 1 and "signal 9" in cpu["last_error"]


def test_a_cpu_worker_that_stands_still_is_replaced(make_machine, picture, stalled):
    machine = make_machine(env={"GPUCOMPUTE_HANG_SECONDS": 3})
    service = machine.start_service()
    with stalled(service) as worker:
        np.testing.assert_array_equal(machine.connect().run(picture, "exposure:ev=0")[0], picture)
    assert worker not in service.workers()


def test_a_clean_stop_answers_every_job(machine, service, picture, stalled, refused):
    client = machine.connect()
    source, output = client.image(picture), client.image(picture)
    with stalled(service):
        jobs = [client.submit(source, "exposure", output) for _ in range(6)]
        service.stop()
    for job in jobs:
        with refused("Disconnected", "submit it again"):
            client.wait(job)


def test_workers_die_with_the_broker(machine, service, stalled):
    with stalled(service):
        service.kill()
        machine.settle()
    assert machine.connect().service_runs() is False


def test_an_idle_service_does_not_wake(machine, service):
    def switches():
        with open(f"/proc/{service.pid}/status") as status:
            return [line for line in status if line.startswith("voluntary_ctxt_switches")]

    def stays_asleep():
        before = switches()
        for _ in range(3):
            machine.connect().close()  # other traffic on the bus is none of its business
        machine.run("sleep", "1.2")
        return switches() == before

    assert wait_until(stays_asleep, timeout=20)


def test_a_preview_does_not_queue_behind_its_own_clients_export(machine, service, picture, stalled):
    client = machine.connect()
    large, small = [(client.blank(shape), "exposure", client.blank(shape)) for shape in [(200, 300), (20, 30)]]
    with stalled(service):
        jobs = [client.submit(*job) for job in [large] * 6 + [small] * 2]
        assert [states(client)[job][0] for job in jobs] == list("rrrrqqrq")
    assert all(client.wait(job) for job in jobs)


def test_a_kept_job_is_repeated_on_the_pixels_of_the_moment_until_it_is_forgotten(machine, service, picture, refused):
    client, other = machine.connect(), machine.connect()
    source, output = client.image(picture[..., :3]), client.blank((20, 30, 3))
    once, kept = (client.submit(source, "exposure:ev=1", output, keep=keep) for keep in (False, True))
    assert "kept" not in client.wait(once) and client.wait(kept)["kept"]
    for level in (1, 3):
        source.pixels[...] = level
        whole, node = client.call("Compute1.Repeat", "t", kept)
        assert whole > node > 0
        assert (output.pixels == 2 * level).all()
    for caller, job in [(client, once), (other, kept)]:
        with refused("UnknownJob", "no kept job"):
            caller.call("Compute1.Repeat", "t", job)
    client.release(source)
    with refused("BadBuffer"):
        client.call("Compute1.Repeat", "t", kept)
    client.call("Compute1.Forget", "t", kept)
    with refused("UnknownJob"):
        client.call("Compute1.Repeat", "t", kept)


def test_a_job_that_is_still_open_is_not_repeated(machine, service, picture, stalled, refused):
    client = machine.connect()
    with stalled(service):
        job = client.submit(client.image(picture), "exposure", client.blank(picture.shape), keep=True)
        with refused("InvalidJob", "still open"):
            client.call("Compute1.Repeat", "t", job)
    client.wait(job)


def test_a_long_job_in_a_burst_of_quick_ones_can_be_cancelled_and_holds_up_no_other(machine, service, stalled, refused):
    client = machine.connect()
    source, output = client.blank((200, 200), np.uint8), client.blank((200, 200), np.uint8)
    dot = client.blank((1, 1)), "exposure", client.blank((1, 1))
    for _ in range(5):
        with stalled(service):  # so that they arrive together
            jobs = [client.submit(*dot), client.submit(*dot),
                    client.submit(source, ["gaussian:sigma=90"] * 16, output, tile=1), client.submit(*dot)]
        client.wait(jobs[3])
        client.call("Compute1.Cancel", "t", jobs[2])
        with refused("Cancelled"):
            client.wait(jobs[2])
    assert client.devices()[0]["crashes"] == 0
