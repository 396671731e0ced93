"""Random graphs give the pixels of one whole tile of floats, whatever the formats, strides, region and tile size."""
import contextlib
import functools
import random

import numpy as np
import pytest

from modules.subject import NAMES, Subject, assert_close, further_input, run_on, scene

SAMPLES = [np.uint8, np.uint16, np.float16, np.float32]
FILLER = 0xA5
subject_of = functools.cache(Subject)


def as_floats(values):
    return (values / np.iinfo(values.dtype).max if values.dtype.kind == "u" else values).astype(np.float32)


def stored_as(values, dtype):
    if np.dtype(dtype).kind == "u":
        return np.round(np.clip(values, 0, 1) * np.iinfo(dtype).max).astype(dtype)
    return values.astype(dtype)


class Trial:
    def __init__(self, client, seed, stack):
        self.client, self.choose, self.stack = client, random.Random(seed), stack
        self.images = {}  # by node and name, as `needs` has them

    def release_later(self, image):
        self.stack.callback(self.client.release, image)
        return image

    def scattered(self, shape, dtype, **keys):
        """An image with bytes to spare before it and after each row. Also gives all the bytes."""
        size = np.dtype(dtype).itemsize
        row = shape[1] * shape[2] * size
        offset, stride = size * self.choose.randrange(70), row + size * self.choose.choice([0, 1, 5, 64])
        memory = self.release_later(self.client.image(np.full((1, offset + stride * shape[0]), FILLER, np.uint8)))
        layout = ["gray", "xy", "rgb", "rgba"][shape[2] - 1] + f"_{np.dtype(dtype).kind}{8 * size}"
        image = memory.but(width=shape[1], height=shape[0], format=layout, offset=offset, stride=stride, **keys)
        image.pixels = np.ndarray(shape, dtype, memory.pixels, offset, (stride, shape[2] * size, size))
        return image, memory.pixels

    def share(self, key, values, **keys):
        self.images[key] = stored_as(values, self.choose.choice(SAMPLES))
        return self.release_later(self.client.image(as_floats(self.images[key]), **keys))

    def make_graph(self):
        choose = self.choose
        height, width = (choose.randint(1, choose.choice([8, 70, 70])) for _ in "yx")
        channels, scale = choose.choice([1, 3, 4, 4]), choose.choice([1.0, 1.0, 0.3, 2.0])
        source = self.share((0, "input"), scene(height, width, channels), scale=scale)
        results, chain = [(height, width, channels)], []
        for number in range(1, choose.randint(1, 4) + 1):
            main = choose.randrange(number) if choose.random() < 0.2 else number - 1
            subject = choose.choice([each for each in map(functools.partial(subject_of, self.client), NAMES)
                                     if results[main][2] == 1 or not each.takes_mosaic])
            inputs, size = {"input": main}, results[main][:2]
            for each in subject.declaration["inputs"]:
                if each["kind"] in ("picture", "mask") and choose.random() < 0.5:
                    inputs[each["name"]] = choose.choice([n for n, shape in enumerate(results) if shape[:2] == size])
                elif each["required"] or choose.random() < 0.5:
                    inputs[each["name"]] = self.share((number, each["name"]), further_input(each["kind"], *size))
            chain.append(subject.node(choose.choice(subject.cases()), inputs))
            result = self.client.measure(source, chain)
            results.append((result["canvas_height"], result["canvas_width"], result["channels"]))
        return source, chain

    def cut_out(self, key, whole, needs):
        """No more of an image than is needed, in its own format. Nothing may be needed of it."""
        values = self.images[key]
        need = needs.get(key, {"x": 0, "y": 0, "width": 1, "height": 1})
        part = values[need["y"]:need["y"] + need["height"], need["x"]:need["x"] + need["width"]]
        image, _ = self.scattered(part.shape, part.dtype, x=need["x"], y=need["y"], canvas_width=values.shape[1],
                                  canvas_height=values.shape[0], scale=whole.keys.get("scale"))
        image.pixels[...] = part
        return image

    def check(self, device):
        client, choose = self.client, self.choose
        source, chain = self.make_graph()
        whole, statistics = run_on(client, device, source, chain), client.analyse(source, chain)

        (top, bottom), (left, right) = (sorted(choose.sample(range(length + 1), 2)) for length in whole.shape[:2])
        expected, dtype = whole[top:bottom, left:right], choose.choice(SAMPLES)
        output, memory = self.scattered(expected.shape, dtype, x=left, y=top)
        needs = {(need["node"], need["name"]): need
                 for need in client.measure(source, chain, output, statistics=statistics)["needs"]}
        parts = [(text, {name: each if isinstance(each, int) else self.cut_out((number, name), each, needs)
                         for name, each in inputs.items()}) for number, (text, inputs) in enumerate(chain, 1)]
        tile = choose.choice([None, 16, 23, 64, choose.randint(4, 12)])
        client.wait(client.submit(self.cut_out((0, "input"), source, needs), parts, output, statistics=statistics,
                                  tile=tile, device=device, strict=True))

        step = 1 / np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 0
        assert_close(as_floats(output.pixels), as_floats(stored_as(expected, dtype)), 1e-3 + step, 1e-3,
                     f"{[text for text, _ in chain]} on {source.keys} into {output.keys}, tile {tile}")
        output.pixels[...] = np.full(output.pixels.itemsize, FILLER, np.uint8).view(dtype)[0]
        assert (memory == FILLER).all(), "bytes outside the output were written"


@pytest.mark.parametrize("device, seeds", [
    ("cpu", range(40)), ("opencl", range(6)),
    pytest.param("cpu", range(40, 2000), marks=pytest.mark.full),
    pytest.param("opencl", range(6, 200), marks=pytest.mark.full),
], ids=str)
def test_any_part_of_any_graph_has_the_pixels_of_the_whole(client, device, seeds):
    for seed in seeds:
        print("seed", seed)
        with contextlib.ExitStack() as stack:
            Trial(client, seed, stack).check(device)
