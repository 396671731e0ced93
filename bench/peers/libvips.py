"""libvips, through its C interface: from memory to memory, with its cache of results off."""
import functools
from ctypes import CDLL, byref, c_char_p, c_double, c_size_t, c_void_p

import numpy as np

import frames
from cases import EV, Case
from peers import shared_library
from stopwatch import THREADS, Timing, milliseconds, require_work

# Values of its enums.
BAND_FORMATS = {1: 0, 2: 2, 4: 6}  # by the size of a sample
INTEGER, FLOAT = 0, 1
SRGB, RGB16, SCRGB = 22, 25, 28
LANCZOS3, OVER = 5, 2
SPACES = {1: SRGB, 2: RGB16, 4: SCRGB}


class Graph:
    """Each operation replaces `image`, and `write` runs them all."""
    image: c_void_p

    def __init__(self, source: frames.Frame) -> None:
        self.made: list[c_void_p] = []
        self.image = self.wrap(source)

    def new(self, constructor: str, *arguments: object) -> c_void_p:
        function = library()[f"vips_image_new_{constructor}"]
        function.restype = c_void_p
        self.made.append(c_void_p(function(*arguments)))
        return self.made[-1]

    def wrap(self, pixels: frames.Frame) -> c_void_p:
        height, width, bands = pixels.shape
        return self.new("from_memory", c_void_p(pixels.ctypes.data), c_size_t(pixels.nbytes), width, height, bands,
                        BAND_FORMATS[pixels.itemsize])

    def then(self, operation: str, *arguments: object, second: c_void_p | None = None) -> "Graph":
        result = c_void_p()
        inputs = [self.image, second] if second else [self.image]
        check(library()[f"vips_{operation}"](*inputs, byref(result), *arguments, None))
        self.made.append(result)
        self.image = result
        return self

    def tagged(self, space: int) -> "Graph":
        return self.then("copy", b"interpretation", space)

    def mixed(self, rgb: frames.Frame) -> "Graph":
        rgba = np.eye(4)
        rgba[:3, :3] = rgb
        return self.then("recomb", self.new("matrix_from_array", 4, 4, (c_double * 16)(*rgba.ravel().tolist()), 16))

    def write(self, target: frames.Frame) -> None:
        if library().vips_image_get_format(self.image) != BAND_FORMATS[target.itemsize]:
            self.then("cast", BAND_FORMATS[target.itemsize])
        shape = library().vips_image_get_height(self.image), library().vips_image_get_width(self.image)
        if shape != target.shape[:2]:
            raise RuntimeError("the result has another size than ours")
        check(library().vips_image_write(self.image, self.wrap(target)))
        for image in reversed(self.made):
            library().g_object_unref(image)


@functools.cache
def library() -> CDLL:
    vips = shared_library("vips")
    vips.vips_error_buffer.restype = c_char_p
    vips.vips_init(b"bench")
    vips.vips_cache_set_max(0)
    vips.vips_concurrency_set(THREADS)
    return vips


def check(status: int) -> None:
    if status:
        raise RuntimeError(library().vips_error_buffer().decode().strip())


def measure(case: Case) -> Timing:
    # The encoded side of its conversions is an integer.
    given, wanted = case.samples
    given = "u16" if case.work == "colorin" and given == "f32" else given
    wanted = "u16" if case.work == "colorout" and wanted == "f32" else wanted
    source = frames.picture(case.photo, case.shape, given, case.work == "colorin")
    target = frames.blank(case.output_shape, wanted)
    space, four = SPACES[source.itemsize], c_double * 4
    if case.work == "blendop":
        upper = frames.upper_picture(case)
        upper[..., 3] = frames.white(given) / 2  # it has no opacity

    def blend(graph: Graph) -> Graph:
        lower, graph.image = graph.tagged(space).image, graph.wrap(upper)
        above, graph.image = graph.tagged(space).image, lower
        return graph.then("composite2", OVER, b"compositing_space", space, second=above)

    build = {
        "exposure": lambda graph: graph.then("linear", four(2**EV, 2**EV, 2**EV, 1), four(), 4,
                                             b"uchar", wanted == "u8"),
        "colorin": lambda graph: graph.tagged(space).then("sRGB2scRGB").mixed(frames.REC2020_FROM_SRGB),
        "colorout": lambda graph: graph.mixed(np.linalg.inv(frames.REC2020_FROM_SRGB)).tagged(SCRGB).then(
            "scRGB2sRGB", b"depth", 8 * target.itemsize),
        "gaussian": lambda graph: graph.then("gaussblur", c_double(case.radius), b"min_ampl", c_double(0.01),
                                             b"precision", INTEGER if given == "u8" else FLOAT),
        "resize": lambda graph: graph.then("resize", c_double(case.radius), b"kernel", LANCZOS3, b"gap", c_double(0)),
        "blendop": blend,
    }[case.work]
    time = milliseconds(case, lambda: build(Graph(source)).write(target))
    require_work(source, target)
    return ".".join(str(library().vips_version(part)) for part in range(3)), time
