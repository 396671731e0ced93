"""A module under test: its declaration, its reference, and made-up inputs that suit it."""
import functools
import importlib.util
import os
import sys

import numpy as np

from support import ROOT

KERNELS = ROOT / "kernels"
NAMES = sorted(path.parent.name for path in KERNELS.glob("*/module.c"))
DEVICES = os.environ.get("GPC_DEVICES", "cpu opencl").split()  # an emulator has only the first
sys.path.append(str(KERNELS / "lib"))


def exact(values):
    """Multiples of 1/1024, on which float32 and float64 break ties alike."""
    return (np.round(np.asarray(values) * 1024) / 1024).astype(np.float32)


def scene(height, width, channels=4, seed=0, noise=0.06):
    """Shading, hard edges and noise, with some black, some values below 0, and highlights of up to 4."""
    random = np.random.default_rng([seed, height, width])
    y, x = np.indices((height, width))[..., None]
    phase = random.uniform(0, 6, (3, 4))
    values = 0.42 + 0.2 * np.sin(x / 23 + phase[0]) + 0.15 * np.sin(y / 17 + phase[1])
    values = values * np.where(np.sin((x + 0.4 * y) / 9 + phase[2, 0]) > 0.6, 0.3, 1)
    if noise:
        values += random.normal(0, noise, values.shape)
        chance = random.random((height, width))
        values[chance < 0.01, :3] *= 5
        values[chance > 0.99, :3] -= 0.4
        values[np.abs(chance - 0.5) < 0.004, :3] = 0
    values[..., 3] = np.clip(values[..., 3] * 2, 0, 1)
    return exact(np.clip(values[..., :channels], -0.25, 4))


def further_input(kind, height, width):
    if kind == "cube":
        blue, green, red = np.indices((5, 5, 5)).reshape(3, 25, 5) / 4
        return exact(np.stack([red ** 0.7, 0.8 * green + 0.2 * red * blue, blue ** 2 + 0.1 * green], axis=-1))
    if kind == "field":
        y, x = np.indices((height, width))
        return exact(np.stack([6 * np.sin(y / 11 + 1) + np.cos(x), 4 * np.sin(x / 7 + 2)], axis=-1))
    if kind == "mask":
        return np.clip(scene(height, width, 1, seed=2) * 2, 0, 1)
    return scene(height, width, seed=1)


def assert_close(got, expected, absolute, relative=0.0, context=""):
    assert got.shape == expected.shape, context
    excess = np.nan_to_num(np.abs(got.astype(float) - expected) / (absolute + relative * np.abs(expected) + 1e-30),
                           nan=np.inf)
    worst = np.unravel_index(np.argmax(excess), excess.shape)
    assert excess[worst] <= 1, (f"{context}: {np.count_nonzero(excess > 1)} of {excess.size} values are off; "
                                f"at {worst}, {got[worst]} for {expected[worst]}, {excess[worst]:.3g} tolerances")


def run_on(client, device, source, chain, **keys):
    """The pixels of a job that has really run on `device`."""
    pixels, nodes = client.run(source, chain, device=device, strict=True, **keys)
    assert {node["backend"] for node in nodes} == {device}
    return pixels


@functools.cache
def load_reference(name):
    specification = importlib.util.spec_from_file_location(f"reference_{name}", KERNELS / name / "reference.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module.reference


class Subject:
    def __init__(self, client, name):
        self.client, self.name = client, name
        self.declaration = client.declaration(name)
        self.tolerance = self.declaration["tolerance_absolute"], self.declaration["tolerance_relative"]
        self.takes_mosaic = self.declaration["takes"] == "mosaic"

    def cases(self, choices=True):
        """Parameter strings: the defaults, each other choice, and the declared cases."""
        others = [f"{parameter['name']}={choice}" for parameter in self.declaration["parameters"]
                  for choice in parameter.get("choices", []) if choice != parameter["default"]]
        return ["", *(others if choices else []), *self.declaration["cases"]]

    def picture(self, height, width, **options):
        return scene(height, width, 1 if self.takes_mosaic else 4, **options)

    def input_sets(self, height, width):
        """Every further input; then, if some are optional, only the required ones."""
        every = {each["name"]: further_input(each["kind"], height, width) for each in self.declaration["inputs"]}
        required = {each["name"]: every[each["name"]] for each in self.declaration["inputs"] if each["required"]}
        return [every] if len(every) == len(required) else [every, required]

    def variants(self, height, width, choices=True):
        return [(case, inputs) for case in self.cases(choices) for inputs in self.input_sets(height, width)]

    def node(self, case="", inputs=None):
        return f"{self.name}:{case}", inputs or {}

    def run(self, picture, case="", inputs=None, device="cpu", scale=1.0, client=None, **keys):
        client = client or self.client
        source = client.image(picture, scale=scale)
        try:
            return run_on(client, device, source, self.node(case, inputs), **keys)
        finally:
            client.release(source)

    def parameters(self, case, scale):
        given = dict(setting.split("=") for setting in case.split(",") if setting)
        readers = {"number": float, "pixels": lambda text: float(text) * scale, "integer": int, "choice": str,
                   "list": lambda text: [float(number) for number in text.split("/")]}
        values = {}
        for parameter in self.declaration["parameters"]:
            text = given.get(parameter["name"], parameter["default"])
            automatic = text == "auto" and parameter["type"] != "choice"
            values[parameter["name"]] = None if automatic else readers[parameter["type"]](text)
        return values

    def reference(self, picture, case="", inputs=None, scale=1.0):
        if picture.shape[2] == 1 and self.declaration["takes"] == "rgb":
            picture = np.repeat(picture, 3, axis=2)
        inputs = {name: values.astype(float) for name, values in (inputs or {}).items()}
        return load_reference(self.name)(picture.astype(float), self.parameters(case, scale), inputs, scale)

    def assert_close(self, got, expected, *context):
        assert_close(got, expected, *self.tolerance, context=" ".join(map(str, (self.name, *context))))

    def assert_right(self, picture, case="", inputs=None, devices=DEVICES, scale=1.0, **keys):
        expected = self.reference(picture, case, inputs, scale)
        for device in devices:
            self.assert_close(self.run(picture, case, inputs, device, scale, **keys), expected,
                              f"'{case}' with {list(inputs or {})} at {picture.shape} on {device}", keys or "")
