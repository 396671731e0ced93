"""gpucompute, from submit to result with its default checks on, as each kind of client sees it."""
import contextlib
import ctypes
import dataclasses
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from ctypes import byref, c_char_p, c_void_p
from pathlib import Path

import numpy as np

import frames
from cases import Case
from stopwatch import POOL, Timing, in_bands, milliseconds, require_work

BUILD = Path(os.environ["GPC_BUILD"])
SAMPLE_CODES = {1: 0, 2: 1, 4: 3}  # in a gpc_format, by the size of a sample


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(next(BUILD.glob("lib*/**/libgpucompute.so"))))
    loaded.gpc_error.restype = loaded.gpc_version.restype = c_char_p
    loaded.gpc_image_data.restype = c_void_p
    return loaded


def further_inputs(case: Case, node: str) -> dict[str, frames.Frame]:
    if node == "liquify":
        return {"field": frames.field(case)}
    if node.startswith("blendop"):
        return {"with": frames.upper_picture(case)}
    return {"cube": frames.cube()} if node.startswith("lut3d") else {}


@contextlib.contextmanager
def prepared(case: Case) -> Iterator[Callable[[], None]]:
    """Gives what runs the case's job on a private broker of its own."""
    gpc, client, job = library(), c_void_p(), c_void_p()

    def check(status: int) -> None:
        if status < 0:
            raise RuntimeError(gpc.gpc_error(client).decode())

    def image(shape: tuple[int, ...], sample: np.dtype, content: object) -> tuple[c_void_p, frames.Frame]:
        handle = c_void_p()
        check(gpc.gpc_image_new(client, shape[1], shape[0], (*shape, 1)[2] * 16 + SAMPLE_CODES[sample.itemsize],
                                byref(handle)))
        cleanup.callback(gpc.gpc_image_free, handle)
        memory = (ctypes.c_char * (int(np.prod(shape)) * sample.itemsize)).from_address(gpc.gpc_image_data(handle))
        pixels = np.frombuffer(memoryview(memory), sample).reshape(shape)
        pixels[...] = content
        return handle, pixels

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(gpc.gpc_disconnect, client)
        cleanup.callback(gpc.gpc_job_free, job)
        check(gpc.gpc_connect(byref(client)) or gpc.gpc_job_new(client, byref(job)))
        check(gpc.gpc_job_set_device(job, b"opencl" if case.driver else b"cpu") or gpc.gpc_job_set_strict(job, True))
        for number, node in enumerate(case.chain, 1):
            module, _, parameters = node.encode().partition(b":")
            check(gpc.gpc_job_add(job, module, parameters))
            for name, pixels in further_inputs(case, node).items():
                check(gpc.gpc_job_set_input(job, number, name.encode(), image(pixels.shape, pixels.dtype, pixels)[0]))
        source = frames.source(case)
        given, _ = image(source.shape, source.dtype, source)
        target, result = image(case.output_shape, np.dtype(frames.TYPES[case.samples[1]]), 0)
        yield lambda: check(gpc.gpc_job_run(job, given, target))
        require_work(source, result)


def through_library(case: Case) -> Timing:
    with prepared(case) as run:
        run()  # starts the worker, which on a driver builds and tests the module
        return library().gpc_version().decode(), milliseconds(case, run)


def through_dbus(case: Case) -> Timing:
    """With Gio and plain memfds, by way of a dbus-daemon."""
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    from support.machine import Machine
    with tempfile.TemporaryDirectory() as folder, Machine(folder) as machine:
        machine.start_service()
        client = machine.connect()
        source = client.image(frames.source(case))
        target = client.image(frames.blank(case.output_shape, case.samples[1]))
        time = milliseconds(case, lambda: client.wait(client.submit(source, case.chain, target, device="cpu")))
        require_work(source.pixels, target.pixels)
    return "", time


def through_gpuctl(case: Case) -> Timing:
    command = [str(BUILD / "bin/gpuctl"), "bench", "--json", "--device", "cpu", "--image", case.photo,
               "--size", "{1}x{0}".format(*case.shape), *(word for node in case.chain for word in ("-m", node))]
    return "", json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["ms_min"]


def copy(case: Case) -> Timing:
    """Of the input or the output, whichever is larger."""
    source = max(frames.source(case), frames.blank(case.output_shape, case.samples[1]), key=lambda frame: frame.nbytes)
    target = source.copy()
    return "", milliseconds(case, lambda: np.copyto(target, source),
                            lambda: in_bands(len(source), lambda top, end: np.copyto(target[top:end], source[top:end])))


def in_cache(case: Case) -> Timing:
    """What the case would take if memory cost nothing: from the difference between two sizes that fit the cache."""
    small, large = (through_library(dataclasses.replace(case, size=f"1024x{rows}"))[1] for rows in (128, 384))
    return "", (large - small) / (1024 * 256) * case.shape[0] * case.shape[1]


def daemon_megabytes() -> float:
    """The anonymous memory of this run's broker and workers. Clients' buffers are shared memory, and not in it."""
    mark, kilobytes = f"BENCH_SCRATCH={os.environ['BENCH_SCRATCH']}\0".encode(), 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has ended, or is another user's
            if (process / "comm").read_text().startswith("gpucompute") and mark in (process / "environ").read_bytes():
                kilobytes += sum(map(int, re.findall(r"RssAnon:\s*(\d+)", (process / "status").read_text())))
    return kilobytes / 1024


def memory(case: Case) -> Timing:
    """The peak in megabytes, in place of a time."""
    with prepared(case) as run:
        running, peak = POOL.submit(run), daemon_megabytes()
        while not running.done():
            peak = max(peak, daemon_megabytes())
        running.result()
    return "", peak


CONTENDERS = {"library": through_library, "dbus": through_dbus, "gpuctl": through_gpuctl, "copy": copy,
              "in-cache": in_cache, "memory": memory}
