"""OpenCV. On an OpenCL driver the picture is on the device already, and stays there."""
import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import frames
from cases import EV, Case
from stopwatch import THREADS, Timing, Unable, in_bands, milliseconds, require_work

Filter = Callable[[Any, Any], object]  # reads the first array or UMat, and writes the second
WITH_OPENCL = ("exposure", "gaussian", "sharpen", "capture")  # it would run the others on the processor, silently
WIDEST_BILATERAL = 8  # sigma; its time grows with the square, and darktable's is far ahead by then


def reach(sigma: float) -> int:
    return math.ceil(3 * sigma)


def blur(source: Any, target: Any, sigma: float) -> Any:
    return cv2.GaussianBlur(source, (2 * reach(sigma) + 1,) * 2, sigma, target)


def deconvolution() -> Filter:
    """Richardson-Lucy on luminance, as `capture` does by default, but without its noise mask."""
    scratch: dict[int, dict[str, Any]] = {}  # by target, so that no later run allocates

    def deconvolve(source: Any, target: Any) -> None:
        own = scratch.setdefault(id(target), {})
        grey = own["grey"] = cv2.cvtColor(source, cv2.COLOR_RGBA2GRAY, own.get("grey"))
        grey = own["light"] = cv2.add(grey, (1e-3, 0, 0, 0), own.get("light"), dtype=cv2.CV_32F)
        estimate = grey
        for _ in range(8):
            ratio = own["ratio"] = blur(estimate, own.get("ratio"), 0.65)
            own["factor"] = blur(cv2.divide(grey, ratio, ratio), own.get("factor"), 0.65)
            estimate = own["estimate"] = cv2.multiply(estimate, own["factor"], own.get("estimate"))
        own["gain"] = cv2.cvtColor(cv2.divide(estimate, grey, estimate), cv2.COLOR_GRAY2RGBA, own.get("gain"))
        cv2.multiply(source, own["gain"], target, dtype=own.setdefault("depth", depth_of(target)))

    return deconvolve


def depth_of(array: Any) -> int:
    size = 4 if isinstance(array, cv2.UMat) else array.itemsize
    return int({1: cv2.CV_8U, 2: cv2.CV_16U, 4: cv2.CV_32F}[size])


def filter_for(case: Case) -> tuple[Filter, int | None]:
    """The filter, and the rows that it reads beyond a band, or None where OpenCV's own threads serve it well."""
    sigma, gains = case.radius, (2**EV, 2**EV, 2**EV, 1)
    if case.work == "exposure" and case.sample == "u8":
        table = np.outer(np.arange(256), gains).round().clip(0, 255).astype(np.uint8)[None]
        return lambda source, target: cv2.LUT(source, table, target), 0
    if case.work == "exposure":
        return lambda source, target: cv2.multiply(source, gains, target), 0
    if case.work == "gaussian":
        return lambda source, target: blur(source, target, sigma), reach(sigma)
    if case.work == "sharpen":
        return (lambda source, target: cv2.addWeighted(source, 1.5, blur(source, target, sigma), -0.5, 0, target),
                reach(sigma))
    if case.work == "capture":
        return deconvolution(), 16 * reach(0.65)
    if case.work == "liquify":
        positions = frames.field(case, absolute=True)
        return lambda source, target: cv2.remap(source, positions, None, cv2.INTER_CUBIC, target), None
    if case.sample == "u16" or sigma > WIDEST_BILATERAL:
        raise Unable("its bilateral filter is not for this")
    width, colour_range = 2 * round(2 * sigma) + 1, 0.1 * frames.white(case.sample)
    return lambda source, target: cv2.bilateralFilter(source, width, colour_range, sigma, target), None


def on_device(case: Case, work: Filter, source: frames.Frame) -> float:
    if case.work not in WITH_OPENCL:
        raise Unable("it has no OpenCL version of this")
    if not cv2.ocl.useOpenCL():
        raise Unable("this build has no OpenCL, or refuses the driver")
    uploaded, target = cv2.UMat(source), cv2.UMat(np.zeros_like(source))
    time = milliseconds(case, lambda: (work(uploaded, target), cv2.ocl.finish()))
    require_work(source, target.get())
    return time


def in_our_bands(case: Case, work: Filter, source: frames.Frame, margin: int) -> float:
    """Many of its filters use one thread, so each of ours takes a band."""
    targets: dict[int, frames.Frame] = {}

    def filter_band(top: int, bottom: int) -> None:
        band = source[max(top - margin, 0):bottom + margin]
        if top in targets:
            work(band, targets[top])
        else:
            targets[top] = frames.blank(band.shape, case.sample)

    in_bands(len(source), filter_band)
    cv2.setNumThreads(1)
    time = milliseconds(case, lambda: in_bands(len(source), filter_band))
    cv2.setNumThreads(THREADS)
    return time


def measure(case: Case) -> Timing:
    work, margin = filter_for(case)
    source = frames.source(case)
    if case.driver:
        return cv2.__version__, on_device(case, work, source)
    if case.work == "bilateral":
        source = cv2.cvtColor(source, cv2.COLOR_RGBA2RGB)
    target = frames.blank(source.shape, case.sample)
    time = milliseconds(case, lambda: work(source, target))
    require_work(source, target)
    if margin is not None:
        time = min(time, in_our_bands(case, filter_for(case)[0], source, margin))
    return cv2.__version__, time
