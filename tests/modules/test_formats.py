"""Pixel formats and strides, on the way in and out."""
import itertools

import numpy as np
import pytest

from modules.subject import NAMES, assert_close, run_on, scene

SAMPLES = [np.uint8, np.uint16, np.float16, np.float32]
COPY = "exposure:ev=0"


def stored(values, sample):
    if np.issubdtype(sample, np.floating):
        return values.astype(sample)
    return np.round(np.clip(values, 0, 1) * np.iinfo(sample).max).astype(sample)


def meaning(pixels):
    return pixels / np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else pixels.astype(float)


def assert_rounded(pixels, values, absolute=1e-7, relative=2e-7, context=""):
    if pixels.dtype.kind == "u":
        values, absolute = np.clip(values, 0, 1), absolute + 0.5 / np.iinfo(pixels.dtype).max
    else:
        relative += np.finfo(pixels.dtype).eps / 2
    assert_close(meaning(pixels), values, absolute, relative, context)


@pytest.mark.parametrize("channels", [(1, 1), (1, 3), (1, 4), (3, 3), (3, 4), (4, 3), (4, 4)], ids=str)
def test_every_format_converts_to_every_other(client, device, channels):
    for source, target in itertools.product(SAMPLES, repeat=2):
        pixels = stored(scene(5, 43, channels[0]), source)
        expected = np.ones((5, 43, 4))
        expected[..., :max(channels[0], 3)] = meaning(pixels)
        result = run_on(client, device, pixels, COPY, dtype=target, channels=channels[1])
        assert_rounded(result, expected[..., :channels[1]], context=f"{source} to {target}")


@pytest.mark.parametrize("sample", [np.uint16, np.float16])
def test_every_16_bit_value_survives_a_round_trip(client, device, sample):
    pixels = np.arange(65536, dtype=np.uint16).view(sample).reshape(256, 256, 1)
    np.testing.assert_array_equal(run_on(client, device, pixels, COPY), pixels)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("sample", [np.uint8, np.uint16])
def test_integers_clip_and_take_nan_as_black(client, device, sample, channels):
    values = np.resize(np.array([np.nan, -np.inf, -3, -1e-3, 2, 1e30, np.inf], np.float32), (1, 31, channels))
    result = run_on(client, device, values, COPY, dtype=sample)
    np.testing.assert_array_equal(result, (values > 0) * np.iinfo(sample).max)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("sample", SAMPLES)
def test_strides_and_offsets_are_followed_and_the_gaps_left_alone(client, device, sample, channels):
    def inset(frame, left):
        rows = frame.pixels[2:11, left:left + 37]
        offset = rows.ctypes.data - frame.pixels.ctypes.data
        return frame.but(width=37, height=9, stride=rows.strides[0], offset=offset), rows

    source, target = (client.image(stored(scene(12, width, channels), sample)) for width in (45, 51))
    expected = target.pixels.copy()
    expected[2:11, 5:42] = inset(source, 3)[1]
    client.wait(client.submit(inset(source, 3)[0], COPY, inset(target, 5)[0], device=device, strict=True))
    np.testing.assert_array_equal(target.pixels, expected)
    client.release(source)
    client.release(target)


# Backwards, so that this file and the one that runs beside it share the compiling instead of both doing all of it.
@pytest.mark.parametrize("subject", NAMES[::-1], indirect=True)
def test_every_module_takes_and_gives_narrow_samples(subject, device):
    inputs = subject.input_sets(11, 35)[0]
    for sample in SAMPLES[:3]:
        pixels = stored(subject.picture(11, 35), sample)
        widened = run_on(subject.client, device, pixels, COPY, dtype=np.float32)
        assert_rounded(subject.run(pixels, "", inputs, device), subject.run(widened, "", inputs, device),
                       context=str(sample))
