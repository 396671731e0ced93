"""A crowd of client processes (client.c) that share one count of jobs."""
import itertools
import mmap
import signal

import numpy as np

from support import BUILD

FIELDS = ("wanted", "right", "on_device", "reused", "cancelled", "replaced", "given_up")


class Crowd:
    def __init__(self, machine, size, device_percent):
        self._machine, self._size, self._device_percent = machine, size, device_percent
        self._path = machine.folder / "tally"
        self._path.write_bytes(bytes(8 * len(FIELDS)))
        with open(self._path, "r+b") as file:
            self._counts = np.frombuffer(mmap.mmap(file.fileno(), 0), np.int64)
        self._seeds, self._members = itertools.count(), []

    @property
    def counts(self):
        return dict(zip(FIELDS, self._counts.tolist()))

    def _start_one(self):
        with open(self._machine.log_path, "a") as log:
            return self._machine.spawn(BUILD / "tests/soak_client", self._path, next(self._seeds), self._device_percent,
                                       stderr=log)

    def _check(self, member, *statuses):
        assert member.returncode in statuses, self._machine.log[-4000:]

    def start(self, jobs):
        self._counts[0] += jobs
        self._members = [self._start_one() for _ in range(self._size)]

    def is_working(self):
        for member in self._members:
            member.poll()
            self._check(member, None, 0)
        return any(member.returncode is None for member in self._members)

    def kill_one(self, choose):
        """Half of them are spared, so that a lost job is not hidden by the death of its client."""
        index = choose.randrange(self._size // 2)
        self._members[index].kill()
        self._members[index].wait()
        self._check(self._members[index], 0, -signal.SIGKILL)
        self._members[index] = self._start_one()
