"""GEGL, from one of its buffers to another."""
import os
from typing import Any

import gi
import numpy as np

import frames
from cases import Case
from stopwatch import THREADS, Timing, Unable, milliseconds, require_work

FORMATS = {"u8": "RGBA u8", "u16": "RGBA u16", "f32": "RGBA float"}


def measure(case: Case) -> Timing:
    os.environ.update(GEGL_THREADS=str(THREADS), GEGL_USE_OPENCL="no", GEGL_SWAP="RAM")
    try:
        gi.require_version("Gegl", "0.4")
    except ValueError as error:
        raise Unable(error) from error
    from gi.repository import Gegl
    Gegl.init(None)
    height, width = case.shape
    whole, pixel_format = Gegl.Rectangle.new(0, 0, width, height), FORMATS[case.sample]

    def buffer_of(pixels: frames.Frame) -> Any:
        buffer = Gegl.Buffer.new(pixel_format, 0, 0, width, height)
        buffer.set(whole, pixel_format, pixels.tobytes())
        return buffer

    source = frames.source(case)
    lower, target = buffer_of(source), buffer_of(source)
    upper = buffer_of(frames.upper_picture(case)) if case.work == "blendop" else None

    def render() -> None:
        graph = Gegl.Node()  # anew, or it would have the result in its cache

        def node(operation: str, before: Any = None, **properties: object) -> Any:
            made = graph.create_child(f"gegl:{operation}")
            for name, value in properties.items():
                made.set_property(name.replace("_", "-"), value)
            if before:
                before.link(made)
            return made

        reader = node("buffer-source", buffer=lower)
        if upper:
            last = node("over", reader)
            node("opacity", node("buffer-source", buffer=upper), value=0.5).connect_to("output", last, "aux")
        else:
            last = node("gaussian-blur", reader, std_dev_x=float(case.radius), std_dev_y=float(case.radius))
        last.blit_buffer(target, whole, 0, Gegl.AbyssPolicy.NONE)

    time = milliseconds(case, render)
    top = source[:256]
    result = target.get(Gegl.Rectangle.new(0, 0, width, len(top)), 1.0, pixel_format, Gegl.AbyssPolicy.NONE)
    require_work(top, np.frombuffer(result, source.dtype).reshape(top.shape))
    return ".".join(map(str, Gegl.get_version())), time
