"""An app that holds a GEGL graph. It takes pickled calls of `Graph` on standard input, and answers each."""
import ctypes
import pickle
import sys
from ctypes import byref, c_double, c_int, c_void_p

import numpy as np

gegl, babl = ctypes.CDLL("libgegl-0.4.so.0", ctypes.RTLD_GLOBAL), ctypes.CDLL("libbabl-0.1.so.0")


def new(function, *arguments):
    function.restype = c_void_p
    return c_void_p(function(*arguments))


class Rectangle(ctypes.Structure):
    _fields_ = [(name, c_int) for name in ("x", "y", "width", "height")]


class Graph:
    """Pixels are linear RGBA floats in Rec.2020, the modules' own space."""

    def __init__(self):
        gegl.gegl_init(None, None)
        self.format = new(babl.babl_format_with_space, b"RGBA float", new(babl.babl_space, b"Rec2020"))
        self.root = None

    def build(self, pixels, chain, origin=(0, 0)):
        if self.root:
            gegl.g_object_unref(self.root)
            gegl.g_object_unref(self.buffer)
        self.buffer = new(gegl.gegl_buffer_new, byref(Rectangle(*origin, *pixels.shape[1::-1])), self.format)
        self.paint(pixels, origin)
        self.root = new(gegl.gegl_node_new)
        source = new(gegl.gegl_node_new_child, self.root, b"operation", b"gegl:buffer-source", b"buffer", self.buffer,
                     None)
        self.end = new(gegl.gegl_node_new_child, self.root, b"operation", b"gegl:nop", None)
        gegl.gegl_node_link(source, self.end)
        error = c_void_p()
        gegl.gegl_create_chain(chain.encode(), source, self.end, c_double(0), 0, None, byref(error))
        assert not error, chain

    def paint(self, pixels, origin):
        pixels = np.ascontiguousarray(pixels, np.float32)
        gegl.gegl_buffer_set(self.buffer, byref(Rectangle(*origin, *pixels.shape[1::-1])), 0, self.format,
                             c_void_p(pixels.ctypes.data), 0)

    def set_number(self, name, value):
        gegl.gegl_node_set(new(gegl.gegl_node_get_producer, self.end, b"input", None), name.encode(), c_double(value),
                           None)

    def render(self, edge=1 << 20, level=0):
        """The whole result, asked for in squares."""
        gegl.g_object_set(new(gegl.gegl_config), b"mipmap-rendering", level > 0, None)
        gegl.gegl_node_get_bounding_box.restype = Rectangle
        box = gegl.gegl_node_get_bounding_box(self.end)
        result = np.zeros((box.height >> level, box.width >> level, 4), np.float32)
        for y in range(0, result.shape[0], edge):
            for x in range(0, result.shape[1], edge):
                part = result[y:y + edge, x:x + edge]
                area = Rectangle((box.x >> level) + x, (box.y >> level) + y, *part.shape[1::-1])
                gegl.gegl_node_blit(self.end, c_double(0.5 ** level), byref(area), self.format,
                                    c_void_p(part.ctypes.data), result.strides[0], 0)
        return result


def main():
    graph = Graph()
    while sys.stdin.buffer.peek(1):
        method, arguments, keys = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(graph, method)(*arguments, **keys), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
