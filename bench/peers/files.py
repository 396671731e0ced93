"""A case's input as a file, for the peers that take nothing else."""
import functools
import os
import struct
from pathlib import Path

import cv2
import numpy as np

import frames
from cases import Case


def folder() -> Path:
    return Path(os.environ["BENCH_SCRATCH"])


@functools.lru_cache(1)
def pfm(photo: str, shape: tuple[int, int]) -> Path:
    path = folder() / f"{os.getpid()}.pfm"
    with path.open("wb") as file:
        file.write(b"PF\n%d %d\n-1.0\n" % shape[::-1])
        for row in frames.picture(photo, shape, "f32", False)[::-1]:
            file.write(cv2.cvtColor(row[None], cv2.COLOR_RGBA2RGB))
    return path


def read_pfm(path: Path) -> frames.Frame:
    with path.open("rb") as file:
        width, height = map(int, [file.readline() for _ in range(3)][1].split())
        return np.memmap(file, "<f4", "r", file.tell(), (height, width, 3))[::-1]


def dng(case: Case) -> Path:
    """An uncompressed 16-bit mosaic."""
    samples = frames.mosaic(case, "u16")
    height, width = case.shape
    kinds = {"B": 1, "s": 2, "H": 3, "I": 4, "i": 10}  # TIFF's; "i" stands for a signed fraction's two halves
    fields: list[tuple[int, str, list[int] | bytes]] = [
        (254, "I", [0]), (256, "I", [width]), (257, "I", [height]),  # NewSubfileType, ImageWidth, ImageLength
        (258, "H", [16]), (259, "H", [1]), (262, "H", [32803]),  # BitsPerSample, Compression, Photometric: CFA
        (271, "s", b"Generic\0"), (272, "s", b"Bayer\0"),  # Make, Model
        (273, "I", [8]), (277, "H", [1]),  # StripOffsets, SamplesPerPixel
        (278, "I", [height]), (279, "I", [samples.nbytes]),  # RowsPerStrip, StripByteCounts
        (33421, "H", [2, 2]), (33422, "B", [0, 1, 1, 2]),  # CFARepeatPatternDim, CFAPattern
        (50706, "B", [1, 4, 0, 0]), (50717, "I", [65535]),  # DNGVersion, WhiteLevel
        (50721, "i", [half for cell in np.eye(3, dtype=int).flat for half in (cell, 1)]),  # ColorMatrix1
        (50778, "H", [21]),  # CalibrationIlluminant1: D65
    ]
    directory, long_values = struct.pack("<H", len(fields)), b""
    for tag, kind, values in fields:
        packed = values if isinstance(values, bytes) else struct.pack(f"<{len(values)}{kind}", *values)
        if len(packed) > 4:
            packed, long_values = struct.pack("<I", 8 + samples.nbytes + len(long_values)), long_values + packed
        directory += struct.pack("<HHI4s", tag, kinds[kind], len(values) // (2 if kind == "i" else 1), packed)
    path = folder() / f"{os.getpid()}.dng"
    with path.open("wb") as file:
        file.write(b"II*\0" + struct.pack("<I", 8 + samples.nbytes + len(long_values)))
        file.write(samples.astype("<u2", copy=False).data)
        file.write(long_values + directory + bytes(4))
    return path
