"""Backward warping with Keys's cubic convolution (1981), a = -1/2."""
import numpy as np

from textbook import Array, Inputs, Parameters, unweighed, weighed


def keys(distance: Array) -> Array:
    s = np.abs(distance)
    near, far = 1.5 * s ** 3 - 2.5 * s ** 2 + 1, -0.5 * s ** 3 + 2.5 * s ** 2 - 4 * s + 2
    return np.where(s < 1, near, np.where(s < 2, far, 0))


def brush(positions: Array, parameters: Parameters, scale: float) -> Array:
    height, width = positions.shape[:2]
    centre = [(size - 1) / 2 if parameters[name] is None else parameters[name] + (scale - 1) / 2
              for name, size in (("x", width), ("y", height))]
    radius = min(width, height) / 4 if parameters["radius"] is None else parameters["radius"]
    if radius == 0:
        return np.zeros_like(positions)
    push = [parameters["dx"], parameters["dy"]]
    push = [radius / 4, 0] if push == [None, None] else [each or 0 for each in push]
    outwards = positions - centre
    falloff = np.maximum(1 - (outwards ** 2).sum(axis=-1, keepdims=True) / radius ** 2, 0) ** 2
    swell = parameters["strength"] * outwards
    return np.asarray(falloff * {"push": -np.array(push), "grow": -swell, "shrink": swell}[parameters["brush"]])


def reference(picture: Array, parameters: Parameters, inputs: Inputs, scale: float) -> Array:
    if parameters["alpha"] == "weighted":
        return unweighed(reference(weighed(picture), {**parameters, "alpha": "separate"}, inputs, scale))
    height, width = picture.shape[:2]
    positions = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).astype(np.float64)
    source = positions.copy()
    if "field" in inputs:
        source += np.nan_to_num(inputs["field"][..., :2], posinf=0, neginf=0)
    placed = any(parameters[name] is not None for name in ("x", "y", "radius", "dx", "dy"))
    if "field" not in inputs or placed or parameters["brush"] != "push":
        source += brush(positions, parameters, scale)

    x, y = np.clip(source[..., 0], -2, width + 1), np.clip(source[..., 1], -2, height + 1)
    result = np.zeros_like(picture)
    for row in (np.floor(y) + step for step in range(-1, 3)):
        for column in (np.floor(x) + step for step in range(-1, 3)):
            taps = picture[np.clip(row, 0, height - 1).astype(int), np.clip(column, 0, width - 1).astype(int)]
            result += (keys(x - column) * keys(y - row))[..., None] * taps
    return result
