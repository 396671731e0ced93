"""Varied jobs, each made from a seed: any modules, legal parameters, sizes, formats, tiles and values."""
import functools
import os
from pathlib import Path

import numpy as np
from PIL import Image

from modules.subject import further_input, scene
from support import ServiceError

MILD = [0, -0.0, -0.3, -4, 1, 12, 1e-9, 1e-39]
WORST = [np.nan, np.inf, -np.inf, 1e4, 6e4, 1e9, -1e9, 3e38]
MOST_PIXELS = 3_000_000


@functools.cache
def photos():
    """The PNG and JPEG files below the folder that $GPC_PHOTOS names, in linear light."""
    folder = os.environ.get("GPC_PHOTOS")
    files = sorted(path for path in Path(folder).rglob("*") if path.suffix in (".png", ".jpg")) if folder else []
    return [(np.asarray(Image.open(path).convert("RGBA"), np.float32)[:1500, :2000] / 255) ** 2.2 for path in files]


@functools.cache
def backdrop():
    return scene(600, 700)


def pick(random, options):
    return options[random.integers(len(options))]


def crop(random, source, height, width):
    """From a random place, mirrored where the source is too small."""
    def places(length, available):
        steps = (random.integers(available) + np.arange(length)) % (2 * available)
        return np.minimum(steps, 2 * available - 1 - steps)

    return source[places(height, source.shape[0])][:, places(width, source.shape[1])]


def content(random, height, width):
    kind = pick(random, ["photo"] * 6 + ["scene"] * 2 + ["noise", "flat", "steps"])
    if kind == "noise":
        return random.random((height, width, 4), np.float32)
    if kind == "flat":
        return np.full((height, width, 4), pick(random, [0, 1, 0.18, -0.1, 50]), np.float32)
    values = crop(random, pick(random, photos()) if kind == "photo" and photos() else backdrop(), height, width)
    values[..., :3] *= pick(random, [1, 1, 1, 1, 1, 0.01, 4, 100, 1e4])
    return np.round(values * 2) / 2 if kind == "steps" else values


def picture(random, height, width, channels, dtype=np.float32):
    values = np.ascontiguousarray(content(random, height, width)[..., :channels])
    if np.issubdtype(dtype, np.integer):
        return (np.clip(values, 0, 1) * np.iinfo(dtype).max).astype(dtype)
    for hard, chance, share in ((MILD, 0.3, 0.03), (WORST, 0.15, 0.0005)):
        if random.random() < chance:
            count = 1 + int(values.size * share * random.random())
            values.flat[random.integers(values.size, size=count)] = random.choice(hard, count)
    with np.errstate(over="ignore"):
        return values.astype(dtype)


def number(random, parameter, usual, bold):
    """Near the usual value; if `bold`, anywhere in the range, its ends included."""
    low, high = parameter["min"], parameter["max"]
    if bold and random.random() < 0.5:
        value = pick(random, [low, high, random.uniform(low, high), random.uniform(low, high)])
    else:
        value = usual * 2 ** random.uniform(-2, 1) if usual else random.normal(0, min(high - low, 2) / 4)
    value = min(max(value, low), high)
    return str(round(value)) if parameter["type"] == "integer" else repr(min(max(float(f"{value:.4g}"), low), high))


def parameters(random, declaration, bold):
    case = pick(random, ["", *declaration["cases"]])
    given = dict(setting.split("=") for setting in case.split(",") if setting)
    for parameter in declaration["parameters"]:
        text = given.get(parameter["name"], parameter["default"])
        if random.random() < 0.5 or (text == "auto" and parameter["type"] != "choice"):
            continue
        given[parameter["name"]] = pick(random, parameter["choices"]) if parameter["type"] == "choice" else "/".join(
            number(random, parameter, float(usual), bold) for usual in text.split("/"))
    return ",".join(f"{name}={text}" for name, text in given.items())


def further_inputs(random, declaration, height, width):
    def make(kind):
        if kind in ("picture", "mask"):
            return picture(random, height, width, 1 if kind == "mask" else pick(random, [3, 4]))
        return further_input(kind, height, width) * np.float32(pick(random, [1, 0.1, 5]))

    return {each["name"]: make(each["kind"]) for each in declaration["inputs"]
            if each["required"] or random.random() < 0.5}


class Job:
    """Sizes above 2^17 pixels are sampled, and those above 2^20 may take several tiles on a processor's driver."""

    def __init__(self, client, declarations, seed):
        random = np.random.default_rng(seed)
        low, high = pick(random, [(1, 12)] * 10 + [(12, 200)] * 74 + [(370, 640)] * 15 + [(1030, 1300)])
        height, width = map(int, random.integers(low, high, 2))
        self.client, self.held, self.chain = client, [], []
        dtypes = [np.float32] * 4 + [np.uint8, np.uint16, np.float16]
        first = pick(random, declarations)
        channels = 1 if first["takes"] == "mosaic" else pick(random, [4, 4, 3, 1])
        self.source = self.share(picture(random, height, width, channels, pick(random, dtypes)),
                                 scale=pick(random, [1.0] * 4 + [0.5, 0.13]))
        for index in range(pick(random, [1, 1, 1, 2, 2, 3, 5])):
            fitting = [each for each in declarations if each["takes"] != "mosaic" or channels == 1]
            declaration = pick(random, fitting) if index else first
            height, width, channels = self.add_node(random, declaration, height, width, bold=high <= 200)
        self.options = {"dtype": pick(random, dtypes)}
        if random.random() < 0.2:
            self.options["tile"] = int(random.integers(max(height, width) // 4 + 16, max(height, width) + 17))

    def share(self, array, **keys):
        self.held.append(self.client.image(array, **keys))
        return self.held[-1]

    def add_node(self, random, declaration, height, width, bold):
        """Values that are legal one by one may be refused together, or enlarge too much. It then draws again."""
        inputs = {name: self.share(array, scale=self.source.keys["scale"])
                  for name, array in further_inputs(random, declaration, height, width).items()}
        while True:
            node = f"{declaration['name']}:{parameters(random, declaration, bold and random.random() < 0.3)}", inputs
            try:
                result = self.client.measure(self.source, [*self.chain, node])
            except ServiceError as error:
                if error.name not in ("BadParameter", "LimitExceeded"):
                    raise
                continue
            if result["canvas_height"] * result["canvas_width"] <= min(MOST_PIXELS, 4 * height * width + 10000):
                self.chain.append(node)
                return result["canvas_height"], result["canvas_width"], result["channels"]

    def __str__(self):
        nodes = " ".join(f"{text}{list(inputs) or ''}" for text, inputs in self.chain)
        return f"{nodes} on {self.source.keys}, {self.options}"

    def alarms(self):
        """Runs it on the OpenCL device and gives the nodes that left it. Those modules are then admitted again."""
        _, nodes = self.client.run(self.source, self.chain, device="opencl", **self.options)
        for image in self.held:
            self.client.release(image)
        left = [node for node in nodes if node["backend"] != "opencl"]
        if left:
            self.client.verify(*{node["module"] for node in left})
        return [f"{node['module']} ({node['reason']}: {node.get('detail')}) in {self}" for node in left]
