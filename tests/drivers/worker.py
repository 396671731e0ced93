"""A worker with no broker, and so with no verdicts: see docs/worker-protocol.md."""
import ctypes
import itertools
import json
import mmap
import os
import socket
import time

import numpy as np

from support import BUILD
from support.client import LAYOUTS, SAMPLES, memfd


class Worker:
    def __init__(self, machine, program, *arguments):
        self._channel, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._ids = itertools.count(1)
        with theirs, open(machine.log_path, "a") as log:
            self.pid = machine.spawn("sh", "-c", 'exec "$@" 3<&0', "sh", next(BUILD.glob(f"lib*/**/{program}")),
                                     *arguments, stdin=theirs, stderr=log,
                                     env={"OMP_WAIT_POLICY": "passive", "GPUCOMPUTE_LOG": None}).pid
        first = self._receive("ready", "device", "probed", "failed")
        assert "device" in first, first
        self.device = first["device"]

    @classmethod
    def cpu(cls, machine):
        return cls(machine, "gpucompute-cpu", machine.cache)

    @classmethod
    def opencl(cls, machine, icd):
        """Of the driver's first device."""
        first = cls(machine, "gpucompute-opencl", "probe", icd).device
        return cls(machine, "gpucompute-opencl", "serve", icd, first["id"], machine.cache)

    def next(self):
        return json.loads(self._channel.recv(1 << 17))

    def processor_ms(self):
        """What all its threads have used so far."""
        clock = ctypes.c_int()
        assert ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)) == 0
        return time.clock_gettime(clock.value) * 1000

    def _receive(self, *types):
        while (message := self.next())["type"] not in types:
            pass
        return message

    def _send(self, message, *fds):
        socket.send_fds(self._channel, [json.dumps(message).encode()], fds)

    def image(self, array):
        buffer, fd = next(self._ids), memfd(array.nbytes)
        np.frombuffer(mmap.mmap(fd, array.nbytes), array.dtype).reshape(array.shape)[...] = array
        self._send({"type": "map", "buffer": buffer, "size": array.nbytes, "writable": True}, fd)
        os.close(fd)
        height, width, channels = array.shape
        return {"buffer": buffer, "width": width, "height": height,
                "format": f"{LAYOUTS[channels]}_{SAMPLES[array.dtype.name]}"}

    def job(self, picture, module, parameters="", inputs=None, output=None):
        images = {name: self.image(array) for name, array in (inputs or {}).items()}
        job = {"nodes": [{"module": module, "parameters": parameters, "inputs": images}], "input": self.image(picture)}
        return job if output is None else {**job, "output": self.image(output)}

    def start(self, kind, **keys):
        self._send({"type": kind, "task": next(self._ids), **keys})

    def task(self, kind, **keys):
        """Gives the `done` or `failed`."""
        self.start(kind, **keys)
        return self._receive("done", "failed")
