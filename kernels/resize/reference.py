import numpy as np

from textbook import Array, Inputs, Parameters, unweighed, weighed


def response(name: str, x: Array) -> Array:
    if name == "lanczos":
        return np.where(x < 3, np.sinc(x) * np.sinc(x / 3), 0)
    if name == "bicubic":
        return np.select([x < 1, x < 2], [1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2], 0)
    return np.maximum(1 - x, 0)


def resample_first_axis(values: Array, size: int, name: str) -> Array:
    step = len(values) / size
    stretch = max(step, 1)
    margin = int(3 * stretch) + 2
    old, new = np.arange(-margin, len(values) + margin), (np.arange(size) + 0.5) * step - 0.5
    weights = response(name, np.abs(old - new[:, None]) / stretch)
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), values.take(old, axis=0, mode="clip"), 1)


def reference(picture: Array, parameters: Parameters, inputs: Inputs, scale: float) -> Array:
    fits = [parameters[name] / size for name, size in zip(("height", "width"), picture.shape) if parameters[name]]
    factor = min(fits, default=parameters["scale"] or 0.25)
    sizes = tuple(max(int(size * factor + 0.5), 1) for size in picture.shape[:2])
    if sizes == picture.shape[:2]:
        return picture

    picture = weighed(picture)
    for size in sizes:
        picture = resample_first_axis(picture, size, parameters["filter"]).swapaxes(0, 1)
    return unweighed(picture)
