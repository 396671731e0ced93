"""opencv_program.py FUNCTION...: calls each on OpenCL's matrices, also in place, and prints how far that is from
OpenCV's CPU code."""
import json
import sys

import cv2
import numpy as np

TURN = np.float32([[0.9, 0.1, 2], [-0.1, 0.9, 5], [0, 0.001, 1]])
MAP = np.float32(np.mgrid[:48, :64] * 0.8 + 1.25)
TAPS = np.float32([1, 4, 6, 4, 1]) / 16
ARGUMENTS = {
    "GaussianBlur": lambda source: ((7, 7), 2),
    "Laplacian": lambda source: (-1, None, 5),
    "Sobel": lambda source: (-1, 1, 0),
    "addWeighted": lambda source: (0.25, source, 0.5, 3),
    "bilateralFilter": lambda source: (5, 30, 3),
    "blur": lambda source: ((5, 5),),
    "boxFilter": lambda source: (-1, (3, 3)),
    "cvtColor": lambda source: (cv2.COLOR_BGR2HSV,),
    "dilate": lambda source: (np.ones((3, 3), np.uint8), None, (-1, -1), 2),
    "erode": lambda source: (np.eye(3, dtype=np.uint8), None, (-1, -1), 2),
    "fastNlMeansDenoising": lambda source: (None, 30, 3, 7),
    "filter2D": lambda source: (-1, TURN / 9),
    "flip": lambda source: (1,),
    "medianBlur": lambda source: (3,),
    "pyrDown": lambda source: (),
    "pyrUp": lambda source: (),
    "remap": lambda source: (MAP[1], MAP[0], cv2.INTER_LINEAR),
    "resize": lambda source: ((40, 30),),
    "sepFilter2D": lambda source: (-1, TAPS, TAPS),
    "threshold": lambda source: (100, 200, cv2.THRESH_BINARY),
    "warpAffine": lambda source: (TURN[:2], (64, 48)),
    "warpPerspective": lambda source: (TURN, (64, 48)),
    "transpose": lambda source: (),
}
IN_PLACE = {"GaussianBlur", "addWeighted", "blur", "boxFilter", "cvtColor", "flip", "sepFilter2D", "threshold"}


def call(function, source, **options):
    result = getattr(cv2, function)(source, *ARGUMENTS[function](source), **options)
    result = result[1] if isinstance(result, tuple) else result
    return np.float64(result.get() if isinstance(result, cv2.UMat) else result)


def distance(function):
    picture = np.random.default_rng(1).integers(0, 256, (48, 64, 3), np.uint8)
    pictures = [picture] if function == "fastNlMeansDenoising" else [picture, np.float32(picture)]
    for picture in pictures:
        expected, shared = call(function, picture), cv2.UMat(picture.copy())
        if function in IN_PLACE:
            yield np.abs(call(function, shared, dst=shared) - expected).max()
        yield np.abs(call(function, cv2.UMat(picture)) - expected).max()


if __name__ == "__main__":
    assert cv2.ocl.useOpenCL()
    print(json.dumps({function: max(distance(function)) for function in sys.argv[1:]}))
