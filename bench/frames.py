"""The pictures of a case, which are the same for every contender."""
import functools
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cases import Case

Frame = NDArray[Any]
TYPES: dict[str, Any] = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}
REC2020_FROM_SRGB = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
CUBE_EDGE = 33


def white(sample: str) -> int:
    return 1 if sample == "f32" else int(np.iinfo(TYPES[sample]).max)


@functools.lru_cache(1)
def codes_of(photo: str) -> Frame:
    codes = cv2.imread(photo)
    if codes is None:
        raise SystemExit(f"bench: cannot read {photo} as a picture")
    return cv2.cvtColor(codes, cv2.COLOR_BGR2RGB)


@functools.lru_cache(1)
def picture(photo: str, shape: tuple[int, int], sample: str, encoded: bool = False) -> Frame:
    """RGBA, in linear Rec.2020 or else in sRGB's codes. The photo's middle is cropped or mirror-tiled to the shape,
    which unlike scaling keeps its detail per pixel."""
    codes = codes_of(photo)
    top, left = (max(has - needs, 0) // 2 for has, needs in zip(codes.shape, shape))
    codes = codes[top:top + shape[0], left:left + shape[1]]
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    if encoded:
        rgb = cv2.LUT(codes, levels)
    else:
        light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
        rgb = cv2.transform(cv2.LUT(codes, light), REC2020_FROM_SRGB)
    rgba = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    if sample != "f32":
        rgba = (rgba * np.float32(white(sample)) + np.float32(0.5)).astype(TYPES[sample])
    return cv2.copyMakeBorder(rgba, 0, shape[0] - rgba.shape[0], 0, shape[1] - rgba.shape[1], cv2.BORDER_REFLECT)


def mosaic(case: Case, sample: str) -> Frame:
    """RGGB."""
    rgba = picture(case.photo, case.shape, sample, False)
    samples = rgba[..., 1].copy()
    samples[::2, ::2] = rgba[::2, ::2, 0]
    samples[1::2, 1::2] = rgba[1::2, 1::2, 2]
    return samples


def source(case: Case) -> Frame:
    if case.takes_mosaic:
        return mosaic(case, case.samples[0])
    return picture(case.photo, case.shape, case.samples[0], case.chain[0] == "colorin")


def blank(shape: tuple[int, ...], sample: str) -> Frame:
    """Zeros that were written, so that nobody is timed for a first touch of memory."""
    return np.full(shape, 0, TYPES[sample])


def upper_picture(case: Case) -> Frame:
    """For blending."""
    return cv2.flip(source(case), 0)


def field(case: Case, absolute: bool = False) -> Frame:
    """Waves that move the whole frame by up to the case's radius: displacements, or else the positions read."""
    y, x = (np.arange(edge, dtype=np.float32) for edge in case.shape)
    result = np.empty((*case.shape, 2), np.float32)
    result[..., 0] = case.radius * np.sin(y / (5 * case.radius))[:, None] + absolute * x
    result[..., 1] = case.radius * np.sin(x / (5 * case.radius)) + absolute * y[:, None]
    return result


def cube() -> Frame:
    """A grade as a table of CUBE_EDGE entries a row, with red running fastest."""
    blue, green, red = np.indices((CUBE_EDGE,) * 3, np.float32) / (CUBE_EDGE - 1)
    graded = np.stack([0.9 * red + 0.1 * green, green, blue], axis=-1) ** 0.8
    return graded.reshape(-1, CUBE_EDGE, 3).astype(np.float32)
