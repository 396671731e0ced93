"""Float64 formulas that the modules' references share.

Each module's reference.py defines

    def reference(picture: Array, parameters: Parameters, inputs: Inputs, scale: float) -> Array

`picture` and the result are height x width x channels. The arguments arrive as the module's plan() gets them: grey as
RGB unless the module takes grey, every parameter present, and lengths already multiplied by `scale`. A choice is its
name, a list is a list of floats, and "auto" is None. `inputs` holds the further inputs that were given.
"""
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[np.float64]
Parameters = dict[str, Any]
Inputs = dict[str, Array]

# ITU-R BT.2020, table 4.
LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
LEAST_WEIGHT = 1 / 1024


def with_colour(picture: Array, colour: Array) -> Array:
    """`colour`, with the picture's alpha if it has one."""
    return np.concatenate([colour, picture[..., 3:]], axis=-1)


def weighed(picture: Array) -> Array:
    """Colours times a weight that follows alpha, and that weight. A picture without alpha stays as it is."""
    if picture.shape[2] != 4:
        return picture
    weight = LEAST_WEIGHT + (1 - LEAST_WEIGHT) * picture[..., 3:].clip(0, 1)
    return np.dstack([picture[..., :3] * weight, weight])


def unweighed(picture: Array) -> Array:
    if picture.shape[2] != 4:
        return picture
    weight = picture[..., 3:]
    gain = np.maximum(weight, LEAST_WEIGHT) / (LEAST_WEIGHT + np.abs(weight - LEAST_WEIGHT)) ** 2
    colour = picture[..., :3] * gain
    return np.dstack([colour, ((weight - LEAST_WEIGHT) / (1 - LEAST_WEIGHT)).clip(0, 1)])


def gaussian_blur(values: Array, sigma: float) -> Array:
    """Along the first two axes, out to 4 sigma, with the border repeated."""
    return np.asarray(ndimage.gaussian_filter(values, (sigma, sigma, 0)[:values.ndim], mode="nearest"))


def box_mean(values: Array, radius: int) -> Array:
    """Along the first two axes, with the border repeated."""
    edge = 2 * radius + 1
    return np.asarray(ndimage.uniform_filter(values, (edge, edge, 1)[:values.ndim], mode="nearest"))


def blocks(values: Array, edge: int) -> Array:
    """Cuts into squares, whose pixels run along axes 1 and 3. The border is repeated to fill the last ones."""
    padding = [(0, -size % edge) for size in values.shape[:2]] + [(0, 0)] * (values.ndim - 2)
    padded = np.pad(values, padding, mode="edge")
    return padded.reshape(padded.shape[0] // edge, edge, padded.shape[1] // edge, edge, *values.shape[2:])


def with_mirrored_margin(values: Array, margin: int) -> Array:
    """Reflected about the first and last pixels. Where the picture is too small for that, its first pixel stands in."""
    rows, columns = (np.maximum(size - 1 - np.abs(size - 1 - np.abs(np.arange(-margin, size + margin))), 0)
                     for size in values.shape[:2])
    return np.asarray(values[rows][:, columns])
