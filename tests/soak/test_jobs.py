"""Many clients run jobs while clients, workers, rules and faults come and go. `pytest -s` shows the figures."""
import collections
import contextlib
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from drivers.stage import BYSTANDER, CULPRIT, DEVICE, MID_CHAIN, SMALL
from soak.crowd import Crowd
from support import BUILD, ServiceError, wait_until
from support.machine import SANITIZED
from support.processes import holdings

STORMY_ROUNDS, CALM_ROUNDS = 6, 4
TIMED = "status", "--version"  # the second calls nobody: it shows how long a process waits to start and end


class Weather:
    """All that goes wrong. In a calm the workers live on, so that any growth in them would show."""

    def __init__(self, stage, crowd):
        self.stage, self.crowd, self.choose, self.counts = stage, crowd, random.Random(0), collections.Counter()
        self.calm = [self.kill_a_client, self.flip_a_rule]
        self.stormy = [*self.calm, self.kill_a_worker, self.start_a_fault, self.end_the_faults]
        self._deck = []

    def strike(self, upsets):
        self._deck = [each for each in self._deck if each in upsets] or self.choose.sample(upsets, len(upsets))
        upset = self._deck.pop()
        upset()
        self.counts[upset.__name__] += 1

    def kill_a_client(self):
        self.crowd.kill_one(self.choose)

    def flip_a_rule(self):
        client = self.stage.client
        self.choose.choice([client.disable, client.enable, client.enable])(self.choose.choice([CULPRIT, BYSTANDER]))

    def kill_a_worker(self):
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(self.choose.choice(self.stage.service.workers()), signal.SIGKILL)

    def start_a_fault(self):
        faults, choose = self.stage.faults, self.choose
        kinds = [
            lambda: faults.add(choose.choice(["crash", "spoil", "skip", "fail-event"]), module=CULPRIT),
            faults.kill_contexts,
            lambda: faults.add(choose.choice(["crash", "spoil", "hang"]), module=CULPRIT, once=True),
            lambda: faults.add("fail", at=choose.choice(["context", "allocate", "build"]), status=-6),
            lambda: self.stage.client.call("Manager1.ClearCache", "s", "all"),
        ]
        kinds[self.counts["start_a_fault"] % len(kinds)]()

    def end_the_faults(self):
        self.stage.faults.clear()
        status = self.stage.client.status()
        for module in {verdict.get("module", CULPRIT) for verdict in status["verdicts"]}:
            self.stage.client.call("Manager1.Verify", "ass", [module], "all")


def time_gpuctl(machine, argument):
    """In milliseconds, as a shell in a terminal of its own sees it."""
    timed = machine.run("bash", "-c", 'time "$0" "$1"', BUILD / "bin/gpuctl", argument, env={"TIMEFORMAT": "%3R"},
                        start_new_session=True)
    return 1000 * float(timed.stderr.split()[-1])


def watch_status(machine, over):
    times = []
    while not over.wait(0.5):
        times.append({argument: time_gpuctl(machine, argument) for argument in TIMED})
    return times


def use_the_bare_bus(machine, over):
    """The library would hide a second end of a job; this client fails on one."""
    choose, picture = random.Random(1), SMALL[:8, :8]
    while not over.wait(0.5):
        with contextlib.closing(machine.connect()) as client:
            source, outputs = client.image(picture), [client.blank(picture.shape) for _ in range(6)]
            jobs = [client.submit(source, "exposure:ev=0", output, device=choose.choice(["auto", "cpu", DEVICE]))
                    for output in outputs]
            with contextlib.suppress(ServiceError):
                client.call("Compute1.Cancel", "t", jobs[-1])
            for job, output in list(zip(jobs, outputs))[:choose.randrange(6)]:  # it leaves the rest behind
                client.wait(job)
                np.testing.assert_array_equal(output.pixels, picture)


def run_round(stage, weather, upsets, jobs, jobs_per_upset):
    over, crowd = Event(), weather.crowd
    with ThreadPoolExecutor() as pool:
        status, bare = (pool.submit(task, stage.machine, over) for task in (watch_status, use_the_bare_bus))
        try:
            crowd.start(jobs)
            while crowd.is_working():
                if crowd.counts["right"] >= (weather.counts.total() + 1) * jobs_per_upset:
                    weather.strike(upsets)
                else:
                    time.sleep(0.05)
        finally:
            over.set()
    bare.result()
    return status.result()


def recover(stage):
    stage.faults.clear()
    stage.client.enable("all")
    wait_until(lambda: all(result["ok"] for result in stage.client.verify(CULPRIT, BYSTANDER)))
    stage.await_device(MID_CHAIN)


def holdings_at_rest(stage):
    """By pid. The broker comes first, and no process may still hold a client's memory."""
    def at_rest():
        pids = [stage.service.pid, *stage.service.workers("gpucompute-cpu"), *stage.service.workers("serve")]
        held = {pid: holdings(pid) for pid in pids}
        quiet = stage.client.status()["jobs"] == 0 and len(pids) == 3
        return held if quiet and not any(each["memfds"] for each in held.values()) else None
    return wait_until(at_rest)


def assert_no_growth(before, after):
    """A thread that starts late brings a stack and an arena. A sanitizer holds on to freed memory, and finds leaks."""
    assert after["fds"] <= before["fds"], (before, after)
    if not SANITIZED:
        assert after["mappings"] <= before["mappings"] + 8 and after["kib"] <= before["kib"] + 1024, (before, after)


@pytest.mark.parametrize("clients, jobs, jobs_per_upset, device_percent", [
    pytest.param(6, 1500, 75, 20, id="short"),
    pytest.param(32, 50_000, 1000, 2, id="medium", marks=pytest.mark.full),
    pytest.param(32, 1_000_000, 2000, 2, id="million", marks=pytest.mark.full),
])
def test_every_job_ends_once_and_right_and_nothing_grows(make_stage, clients, jobs, jobs_per_upset, device_percent):
    stage = make_stage(GPUCOMPUTE_HANG_SECONDS=5, GPUCOMPUTE_WORKER_IDLE_SECONDS=3600)
    stage.machine.detaches_daemons = True
    stage.start()
    weather = Weather(stage, Crowd(stage.machine, clients, device_percent))
    rounds = [weather.stormy] * STORMY_ROUNDS + [weather.calm] * CALM_ROUNDS if clients > 8 else [
        weather.stormy, weather.calm, weather.calm]
    waits, held = [], []
    for upsets in rounds:
        if upsets is weather.calm and not held:
            recover(stage)
        waits += run_round(stage, weather, upsets, jobs // len(rounds), jobs_per_upset)
        if upsets is weather.calm:
            held.append(holdings_at_rest(stage))
        print(weather.crowd.counts, holdings(stage.service.pid), flush=True)

    counts = weather.crowd.counts
    print(dict(weather.counts), "\nfaults that struck:", len(stage.faults.calls("struck")), "\nat rest:", *held)
    for argument in TIMED:
        times = [each[argument] for each in waits]
        print(f"gpuctl {argument}: {sum(ms <= 50 for ms in times)} of {len(times)} within 50 ms; median, 99% and most:",
              np.percentile(times or 0, [50, 99, 100]))
    assert counts["right"] >= jobs and 0 < counts["on_device"] < jobs and counts["given_up"] == 0
    assert len(weather.counts) == len(weather.stormy)
    assert held[0].keys() == held[-1].keys(), "a worker died in the calm"
    for pid in held[0]:
        assert_no_growth(held[0][pid], held[-1][pid])
    assert stage.client.status()["problems"] == []
    stage.service.stop()
